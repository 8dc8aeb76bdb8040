// What a stage works on: one series' FitState, its inputs, and values derived from them on demand.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "inference/bound_model.hpp"
#include "inference/fit_state.hpp"
#include "inference/surrogate_series.hpp"

namespace bochner {

/// What the fits of one shard share. The pipeline learns nothing else about the machine.
struct FitEnvironment {
  const FitOptions& options;
  Device device;
  int thread_count;
  /// Sets the problem's solver. A surrogate's is always selected automatically. Throws InputError
  /// or MemoryError.
  std::function<void(Problem&, bool is_surrogate)> select_solver;
  /// Throws InputError or MemoryError if the fit of these observed rows exceeds a resource limit.
  std::function<void(const Series&)> check_resources;
  /// In seconds; 0 is no limit.
  double time_limit = 0;
  /// Updated between rounds, and equal on all ranks.
  double elapsed_seconds = 0;
  bool is_interrupted = false;
};

class SeriesFit {
 public:
  /// The arguments must outlive it.
  SeriesFit(const Series& series, std::span<const double> candidate_seasons,
            const FitEnvironment& shared)
      : environment(shared), options(shared.options), seasons(candidate_seasons), input_(series) {}

  /// The observed rows, or else those of the surrogate.
  const Series& get_data(bool uses_surrogate = false);
  /// For state.surrogate_kernel; null if there is none.
  const SurrogateSeries* get_surrogate();

  /// Returns the index of the model, which is bound on first use.
  int add_model(ModelSpecification specification);
  const BoundModel& get_model(int index);
  /// A temporary copy of the model. Its periodogram is shared by all such copies on the same rows.
  BoundModel bind_with_periodogram(int index);
  /// Frees the bound model, which get_model would bind again.
  void release_model(int index) { models_[index].reset(); }
  /// Drops all models and the surrogate.
  void clear_models();
  /// Drops everything but the result or the error, and marks the fit as finished.
  void finish();

  /// Requests the posterior at `targets`, or else its mean at the model's points. The result is
  /// the next entry of state.posteriors.
  void request_prediction(int model, std::span<const double> standardised_parameters,
                          std::optional<Targets> targets = {});

  /// Including those of the runs in progress.
  [[nodiscard]] std::int64_t get_evaluation_count() const;

  /// Gives the next search or optimisation this fraction of the remaining time limit and progress.
  void begin_interval(double fraction);
  /// Of the interval's time; 0 without a time limit.
  [[nodiscard]] double get_interval_time_fraction() const;
  /// Records that the time limit has changed the result.
  void mark_timed_out();
  /// These three record their reason in state.ending when they return true.
  bool check_interrupt();
  bool should_end_interval();
  bool should_end_fit();

  const FitEnvironment& environment;
  const FitOptions& options;
  std::span<const double> seasons;
  FitState state;
  /// Pending. They are performed within the round, so they are never part of a snapshot.
  std::vector<Prediction> predictions;

 private:
  struct Dataset {
    /// Indexed by Transform.
    std::array<std::shared_ptr<const StandardisedSeries>, 2> standardised;
    std::array<std::shared_ptr<const Periodogram>, 2> periodograms;
  };

  const Series& input_;
  std::optional<Series> data_;
  std::optional<SurrogateSeries> surrogate_;
  bool is_surrogate_made_ = false;
  Dataset full_dataset_, surrogate_dataset_;
  std::vector<std::unique_ptr<BoundModel>> models_;
};

}  // namespace bochner
