#include "inference/multistart_search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "inference/initial_points.hpp"
#include "inference/optimisation.hpp"
#include "inference/tuning.hpp"

namespace bochner {
namespace {

// The granularity of the host's parallel loops. Neither changes a result.
constexpr int initial_points_per_task = 32;
constexpr int min_parallel_periodogram_size = 10'000;

double get_counted_fraction(const SeriesFit& fit, const SearchState& search) {
  return static_cast<double>(fit.get_evaluation_count() - search.first_evaluation) /
         static_cast<double>(search.budget.evaluation_count);
}

Index count_run_doubles(const Problem& problem) {
  return OptimiserVectors::count_doubles(static_cast<int>(problem.roles.size()));
}

/// The maximum number of active runs. Further initial points wait for a free slot.
Index count_slots(const Problem& problem, const SearchBudget& budget, const FitOptions& options) {
  const Index max_count = std::max(budget.restart_count, budget.width);
  const Index budgeted_count =
      options.search == Search::full ? max_count : budget.evaluation_count / options.max_steps;
  return std::max<Index>(
      std::min({max_count, budgeted_count,
                tuning::max_optimiser_double_count / count_run_doubles(problem)}),
      1);
}

FrequencyRecord record_frequencies(const SearchSpace& space, std::span<const double> parameters) {
  std::vector<FrequencyRecord::Entry> entries;
  double total_weight = 0;
  for (const PeriodicComponent& component : space.periodic_components) {
    entries.push_back({component.get_total_weight(parameters),
                       parameters[component.frequency] / space.problem.units.x_scale});
    total_weight += entries.back().weight_fraction;
  }
  std::ranges::stable_sort(entries, std::ranges::greater(),
                           &FrequencyRecord::Entry::weight_fraction);
  FrequencyRecord record{
      {std::from_range, entries | std::views::take(tuning::frequencies_per_record)}};
  for (FrequencyRecord::Entry& entry : record.entries) {
    entry.weight_fraction /= total_weight;
  }
  return record;
}

/// A view of a SeriesFit for the duration of one call.
class MultistartSearch {
 public:
  explicit MultistartSearch(SeriesFit& fit)
      : fit_(fit),
        search_(require_value(fit.state.search)),
        runs_(fit.state.runs),
        model_(fit.get_model(search_.model)),
        is_halving_(fit.options.search == Search::full) {}

  /// Returns false once the search has ended.
  bool request_work() {
    using Phase = SearchState::Phase;
    if (search_.phase == Phase::polish) {
      finish_polish();
      return false;
    }
    if (search_.phase == Phase::advance) {
      finish_round();
      if (!has_work_left()) {
        return start_polish();
      }
    }
    std::vector<std::vector<double>> points = add_initial_points();
    if (points.empty() && can_mutate()) {
      if (search_.phase != Phase::predict && request_posterior_means()) {
        search_.phase = Phase::predict;
        return true;
      }
      points = add_mutations();
    }
    fit_.state.posteriors.clear();
    start_runs(std::move(points));
    request_round(is_halving_ ? tuning::round_step_count : tuning::random_search_round_step_count);
    search_.phase = Phase::advance;
    return true;
  }

  SearchResult make_result() {
    remove_runs([](std::size_t /*index*/) { return true; });
    SearchResult result{search_.model};
    for (const RestartRecord& restart : search_.restarts) {
      result.restarts.push_back(restart.summary);
      result.restarts.back().nll = model_.to_data_nll(restart.summary.nll);
    }
    std::ranges::stable_sort(result.restarts, {}, &Restart::nll);
    if (!search_.ranking.empty()) {
      result.parameters = std::move(get_ranked(0).parameters);
    }
    return result;
  }

 private:
  [[nodiscard]] RestartRecord& get_ranked(std::size_t rank) const {
    return search_.restarts[search_.ranking[rank]];
  }
  [[nodiscard]] std::size_t get_parent_count() const {
    return std::min(search_.ranking.size(), tuning::max_parent_count);
  }
  [[nodiscard]] bool are_all_started() const {
    return std::ssize(search_.restarts) == search_.budget.restart_count;
  }
  static bool is_parent_stale(const RestartRecord& restart) {
    return restart.summary.nll < restart.parent_objective - tuning::min_improvement;
  }

  [[nodiscard]] bool has_free_slot() const {
    return std::ssize(search_.active_runs) <
           count_slots(*model_.problem, search_.budget, fit_.options);
  }

  /// From 0 to 1, by the evaluations or, if it is ahead, by the clock.
  double update_used_fraction() {
    const double counted = get_counted_fraction(fit_, search_);
    const double timed = fit_.get_interval_time_fraction();
    if (timed > std::max(counted, tuning::min_timed_fraction)) {
      fit_.mark_timed_out();
      return timed;
    }
    return counted;
  }

  bool has_work_left() {
    return (!runs_.empty() || !are_all_started() || (is_halving_ && !search_.ranking.empty())) &&
           update_used_fraction() < (is_halving_ ? 1 - tuning::polish_budget : 1) &&
           !fit_.should_end_interval();
  }

  bool can_mutate() {
    return is_halving_ && !search_.ranking.empty() && has_free_slot() &&
           std::ssize(search_.active_runs) < search_.budget.width &&
           (search_.active_runs.empty() || !fit_.should_end_interval());
  }

  std::int64_t add_active_run(int restart) {
    search_.active_runs.push_back({search_.next_run_id, restart});
    return search_.next_run_id++;
  }

  /// Returns an empty point for each new run: start_runs generates them in parallel.
  std::vector<std::vector<double>> add_initial_points() {
    std::size_t count = 0;
    for (; !are_all_started() && has_free_slot(); ++count) {
      const auto index = static_cast<int>(search_.restarts.size());
      search_.restarts.push_back({{index, Stop::running, 0, HUGE_VAL}, add_active_run(index)});
      search_.ranking.push_back(index);
    }
    return std::vector<std::vector<double>>(count);
  }

  /// The ranks of the parents that need a new posterior mean.
  [[nodiscard]] std::vector<std::size_t> find_stale_parents() const {
    return std::views::iota(0UZ, model_.space.periodogram ? get_parent_count() : 0) |
           std::views::filter([&](std::size_t rank) { return is_parent_stale(get_ranked(rank)); }) |
           std::ranges::to<std::vector>();
  }

  bool request_posterior_means() {
    for (const std::size_t rank : find_stale_parents()) {
      fit_.request_prediction(search_.model, get_ranked(rank).parameters);
    }
    return !fit_.predictions.empty();
  }

  std::vector<std::vector<double>> add_mutations() {
    const std::size_t parent_count = get_parent_count();
    const std::vector<std::size_t> stale_ranks = find_stale_parents();
    std::vector<std::span<const double>> means(parent_count);
    for (const auto& [rank, posterior] : std::views::zip(stale_ranks, fit_.state.posteriors)) {
      means[rank] = posterior.mean;
    }
    // A parent is replaced only when a mutation uses it, but long periodograms are computed in
    // advance by all threads.
    std::vector<std::optional<MutationParent>> updates(parent_count);
    const auto compute_updates = [&](std::span<const std::size_t> ranks, int thread_count) {
      run_tasks(thread_count, static_cast<int>(ranks.size()), [&](int task, int /*worker*/) {
        if (const std::size_t rank = ranks[task]; !updates[rank]) {
          updates[rank] =
              make_mutation_parent(model_.space, get_ranked(rank).parameters, means[rank]);
        }
      });
    };
    if (fit_.environment.thread_count > 1 && !stale_ranks.empty() &&
        model_.space.periodogram->get_frequency_count() > min_parallel_periodogram_size) {
      compute_updates(stale_ranks, fit_.environment.thread_count);
    }
    const auto get_parent = [&](std::size_t rank) -> MutationParent& {
      RestartRecord& restart = get_ranked(rank);
      if (is_parent_stale(restart)) {
        compute_updates({&rank, 1}, 1);
        restart.parent = std::move(updates[rank]).value();
        restart.parent_objective = restart.summary.nll;
      }
      return restart.parent;
    };
    std::vector<std::vector<double>> points;
    while (can_mutate()) {
      const std::size_t rank = search_.mutation_count++ % parent_count;
      const MutationParent& other = get_parent(search_.random.uniform_index(parent_count));
      points.push_back(mutate(model_.space, get_parent(rank), other, search_.random));
      add_active_run(search_.ranking[rank]);
    }
    return points;
  }

  /// Creates the runs for the last points.size() active runs.
  void start_runs(std::vector<std::vector<double>> points) {
    const std::size_t first = runs_.size();
    const auto count = static_cast<int>(points.size());
    const int task_count = divide_up(count, initial_points_per_task);
    const InitialPoints generator(model_.space, fit_.options.seed, search_.initial_points);
    runs_.resize(first + count);
    run_tasks(fit_.environment.thread_count, task_count, [&](int task, int /*worker*/) {
      for (int i = task; i < count; i += task_count) {
        Run run = make_run(model_.space, model_.problem->coordinates,
                           points[i].empty() ? generator[search_.active_runs[first + i].restart]
                                             : std::move(points[i]),
                           {fit_.options.max_steps, fit_.options.optimiser});
        if (!is_halving_) {
          std::ranges::fill(run.hessian_diagonal, tuning::random_search_hessian_diagonal);
        }
        runs_[first + i] = {search_.model, std::move(run)};
      }
    });
  }

  void request_round(int step_count) {
    for (RunRequest& request : runs_) {
      request.run.pending_step_count = step_count;
    }
  }

  template <class Predicate>
  void remove_runs(const Predicate& should_remove) {
    std::size_t retained_count = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (!should_remove(i)) {
        std::swap(runs_[retained_count], runs_[i]);
        search_.active_runs[retained_count++] = search_.active_runs[i];
        continue;
      }
      RestartRecord& restart = search_.restarts[search_.active_runs[i].restart];
      restart.summary.evaluations += runs_[i].run.state.evaluation_count;
      fit_.state.evaluation_count += runs_[i].run.state.evaluation_count;
      restart.best_run = restart.best_run == search_.active_runs[i].id ? -1 : restart.best_run;
    }
    runs_.resize(retained_count);
    search_.active_runs.resize(retained_count);
  }

  void finish_round() {
    std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, runs_.size()));
    std::ranges::stable_sort(order, {},
                             [&](std::size_t i) { return runs_[i].run.state.objective; });
    std::vector<std::size_t> improved;
    for (const std::size_t i : order) {
      const OptimiserState& run = runs_[i].run.state;
      RestartRecord& restart = search_.restarts[search_.active_runs[i].restart];
      if (run.objective < restart.summary.nll) {
        improved.push_back(i);
        restart.best_run = search_.active_runs[i].id;
        restart.summary.nll = run.objective;
      }
      if (restart.best_run == search_.active_runs[i].id) {
        restart.summary.stop = run.stop;
      }
    }
    prune_restarts();
    const auto parents = std::span(search_.ranking).first(get_parent_count());
    for (const std::size_t i : improved) {
      if (const int index = search_.active_runs[i].restart; std::ranges::contains(parents, index)) {
        std::vector<double>& parameters = search_.restarts[index].parameters;
        parameters = get_run_parameters(*model_.problem, runs_[i].run);
        // Later fits mostly share the best one's frequencies, so the earliest records are retained.
        if (fit_.state.frequency_history.size() < tuning::max_frequency_record_count) {
          fit_.state.frequency_history.push_back(record_frequencies(model_.space, parameters));
        }
      }
    }
    remove_runs([&](std::size_t i) {
      return !should_continue(runs_[i].run.state, search_.active_runs[i]);
    });
    for (auto [active, request] : std::views::zip(search_.active_runs, runs_)) {
      active.objective = request.run.state.objective;
    }
  }

  /// Ranks the restarts, and retains a number that falls geometrically to one.
  void prune_restarts() {
    const auto get_objective = [&](int index) { return search_.restarts[index].summary.nll; };
    std::erase_if(search_.ranking, [&](int index) { return get_objective(index) == HUGE_VAL; });
    std::ranges::stable_sort(search_.ranking, {}, get_objective);
    if (!is_halving_) {
      return;
    }
    const SearchBudget& budget = search_.budget;
    const double parent_count = std::pow(
        std::min<double>(tuning::max_parent_count, tuning::parents_per_active_run * budget.width),
        std::max(0.0, 1 - update_used_fraction() / tuning::single_parent_budget));
    const double halved_count = are_all_started()
                                    ? std::ldexp(budget.restart_count, -++search_.halving_count)
                                    : budget.width;
    const auto survivor_count = static_cast<std::size_t>(
        std::ceil(std::max(parent_count, halved_count) - tuning::survivor_rounding));
    for (; search_.ranking.size() > std::max(survivor_count, 1UZ); search_.ranking.pop_back()) {
      RestartRecord& restart = search_.restarts[search_.ranking.back()];
      restart = {.summary = restart.summary, .is_pruned = true};
      if (restart.summary.stop == Stop::running) {
        restart.summary.stop = Stop::outraced;
      }
    }
  }

  /// A restart's best run continues while it improves; another, while it may soon become the best.
  [[nodiscard]] bool should_continue(const OptimiserState& run, const ActiveRun& active) const {
    if (!run.is_running() || !is_halving_) {
      return run.is_running();
    }
    const RestartRecord& restart = search_.restarts[active.restart];
    const double improvement = active.objective == HUGE_VAL ? tuning::assumed_first_improvement
                                                            : active.objective - run.objective;
    return !restart.is_pruned && improvement > tuning::min_improvement &&
           run.objective - tuning::max_catch_up_round_count * improvement < restart.summary.nll;
  }

  /// Requests the convergence of the best run. Returns false if the search ends without it.
  bool start_polish() {
    if (!is_halving_ || search_.ranking.empty() || fit_.should_end_interval()) {
      return false;
    }
    const std::int64_t best_run = get_ranked(0).best_run;
    remove_runs([&](std::size_t i) { return search_.active_runs[i].id != best_run; });
    if (runs_.empty()) {
      add_active_run(search_.ranking[0]);
      start_runs({get_ranked(0).parameters});
    }
    // It gets its fraction of the budget even if the last round exceeded the rest.
    const std::int64_t total_count = search_.budget.evaluation_count;
    const auto step_count = std::max<std::int64_t>(
        {total_count - (fit_.get_evaluation_count() - search_.first_evaluation),
         std::llround(tuning::polish_budget * static_cast<double>(total_count)), 1});
    request_round(static_cast<int>(std::min<std::int64_t>(step_count, fit_.options.max_steps)));
    search_.phase = SearchState::Phase::polish;
    return true;
  }

  void finish_polish() {
    const Run& run = runs_[0].run;
    RestartRecord& best = get_ranked(0);
    best.summary.stop = run.state.stop;
    if (run.state.objective < best.summary.nll) {
      best.summary.nll = run.state.objective;
      best.parameters = get_run_parameters(*model_.problem, run);
    }
  }

  SeriesFit& fit_;
  SearchState& search_;
  std::vector<RunRequest>& runs_;
  const BoundModel& model_;
  bool is_halving_;
};

}  // namespace

void start_search(SeriesFit& fit, int model, const SearchBudget& budget,
                  std::vector<std::vector<double>> initial_points) {
  const Problem& problem = *fit.get_model(model).problem;
  require_memory("the optimiser", count_slots(problem, budget, fit.options), "restarts",
                 [&](std::size_t count) {
                   return static_cast<double>(count * count_run_doubles(problem) * sizeof(double));
                 });
  fit.state.search = {model, budget, std::move(initial_points),
                      Random(fit.options.seed, FitOptions::max_restarts),
                      fit.state.evaluation_count};
}

void continue_search(SeriesFit& fit) {
  MultistartSearch search(fit);
  if (!search.request_work()) {
    fit.state.search_result = search.make_result();
    fit.state.search.reset();
  }
}

double get_search_fraction(const SeriesFit& fit, const SearchState& search) {
  const double timed = fit.get_interval_time_fraction();
  const auto ended_count = static_cast<double>(search.restarts.size() - search.active_runs.size());
  return std::max(
      {get_counted_fraction(fit, search), timed > tuning::min_timed_fraction ? timed : 0,
       fit.options.search == Search::full ? 0 : ended_count / search.budget.restart_count});
}

double get_best_objective(const FitState& state, const SearchState& search) {
  double best = search.ranking.empty() ? HUGE_VAL : search.restarts[search.ranking[0]].summary.nll;
  for (const RunRequest& request : state.runs) {
    best = std::min(best, request.run.state.objective);
  }
  return best;
}

}  // namespace bochner
