// The thresholds whose best values depend on the GPU. Results on either side of each agree to
// rounding. `bench/run.py 'gpu-tuning-*'` times the alternatives.
#pragma once

namespace bochner {

struct GpuTuning {
  /// The defaults, overridden by BOCHNER_GPU_TUNING, which has the form "key=value,key=value".
  /// Throws InputError if a key is unknown or a value is out of range.
  static GpuTuning from_environment();

  /// For solvers that take several launches per step. A run that stops between two compactions is
  /// evaluated redundantly until the next, and each compaction is a host synchronisation.
  int steps_per_compaction = 10;

  /// Up to this size, one thread block inverts a dense matrix in its registers.
  int max_register_point_count = 160;
  /// Smaller batches factorise their diagonal blocks in one launch, instead of cuSOLVER's several.
  int min_cusolver_batch_size = 512;
  /// With at least this many points per item of a batch, cuSOLVER factorises whole matrices.
  int min_points_per_item_for_potrf = 1024;
  /// Above this size, matrix products have depth 256 instead of 128. They then move fewer bytes per
  /// flop, but spend more flops on the zeros next to the diagonal.
  int max_narrow_panel_point_count = 1024;
  /// The cost, in instructions, of reading one pair's covariance from a lag table.
  int lookup_cost = 12;

  /// Up to this grid length, one kernel performs whole Toeplitz evaluations and optimiser steps.
  int max_fused_point_count = 512;
  /// Larger `evaluate` batches use one kernel per stage, which keeps more recursions in flight.
  int max_fused_batch_size = 1024;
  /// Up to this grid length, the stages after Schur's recursion run in shared memory.
  int max_shared_memory_point_count = 1024;
  /// The steps of Schur's recursion that a warp performs between FFTs.
  int max_leaf_size = 512;
  /// A batch of FFTs with fewer elements takes about as long as its launch.
  int min_fft_element_count = 1 << 19;

  /// A block of the streaming solver has this many panels of 64 points. Longer blocks need fewer
  /// calls, but more flops.
  int streaming_panel_count = 2;

  /// The cost model of `--device auto`: the time to open a GPU, and the throughput of a saturated
  /// H100 in CPU cores.
  int start_milliseconds = 1000;
  int worth_in_cores = 150;
  /// The single-core work per step that saturates the GPU.
  int full_load_milliseconds = 50;
  /// Latencies that are independent of the batch size: of a step's launches, of a pivot of Schur's
  /// recursion, and of a point of the streaming solver, whose blocks take about 30 calls each.
  int step_microseconds = 300, pivot_nanoseconds = 200, streamed_point_nanoseconds = 4000;
};

}  // namespace bochner
