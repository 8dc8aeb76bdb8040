// The staged pipeline of every fit: maximum likelihood or ensemble, one series or many.
//
// The caller alternates run_stages, which works on the host only, and the batched execution of the
// requests. The series advance through the stages in lockstep, so that their requests are alike and
// few batches are needed. No series' result depends on the others.
#pragma once

#include <exception>
#include <span>
#include <vector>

#include "inference/series_fit.hpp"

namespace bochner {

/// The outstanding requests of all series. It points into the pipeline.
struct Requests {
  struct Evaluation {
    const ProblemHandle* problem;
    EvaluationRequest* request;
  };

  /// All runs, including those without pending steps.
  std::vector<RunItem> runs;
  /// The pending ones.
  std::vector<Evaluation> evaluations;
  /// All must be performed before Pipeline::store_predictions.
  std::vector<Prediction> predictions;
};

struct SeriesInput {
  const Series* series;
  std::span<const double> seasons;
};

class Pipeline {
 public:
  /// The inputs and the environment must outlive it.
  Pipeline(std::span<const SeriesInput> inputs, const FitEnvironment& environment);

  /// Runs stages until there are requests. Returns false once all series have finished. An Error
  /// other than a DeviceError fails only its series; that of a single series is rethrown.
  bool run_stages();

  /// Moves the predictions out of the series.
  [[nodiscard]] Requests get_requests();
  /// Takes those of the last get_requests, after their execution.
  void store_predictions(std::span<Prediction> predictions);

  /// Of the first series.
  [[nodiscard]] Progress get_progress();

  /// Valid after store_predictions, for runs whose vectors have been downloaded.
  [[nodiscard]] std::vector<FitState> make_snapshot() const;
  void restore_snapshot(std::vector<FitState> states);
  /// Once run_stages has returned false.
  [[nodiscard]] std::vector<FitState> extract_states();

 private:
  std::vector<SeriesFit> fits_;
  const FitEnvironment& environment_;
  /// The number of predictions that each series has in the last Requests.
  std::vector<std::size_t> prediction_counts_;
};

/// The kernel whose cost represents the fit of `data`, for estimates of time and memory.
Kernel make_typical_kernel(const Series& data, const FitOptions& options);

}  // namespace bochner
