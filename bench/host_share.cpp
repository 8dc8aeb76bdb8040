// Measures the work of a many-series job that stays on the host when the back end is a GPU.
//
//   bochner_host_share FILE SEASON HORIZON
//
// FILE has the columns id, t and y. The series are fitted in shards as on a GPU, but on the CPU
// back end with one thread. All time outside the back end's calls counts as host time, and so does
// the whole forecast, although a GPU would compute its posteriors.
#include <chrono>
#include <exception>
#include <iostream>
#include <print>
#include <ranges>
#include <string>

#include "api/fit_execution.hpp"
#include "api/fit_limits.hpp"
#include "bochner/model.hpp"
#include "bochner/table.hpp"

namespace bochner::bench {
namespace {

constexpr std::size_t shard_size = 512;
constexpr double max_round_seconds = 1000;

template <class Body>
double measure_seconds(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Returns the seconds in the back end.
double fit_and_forecast(std::span<const SeriesInput> inputs, const FitOptions& options,
                        std::size_t horizon) {
  DeviceGroup devices(options.compute);
  Communicator communicator(nullptr);
  const FitEnvironment environment{
      options, Device::cpu, 1,
      [&](Problem& problem, bool /*is_surrogate*/) {
        select_fit_solver(problem, Solver::automatic, options, devices, 1);
      },
      [&](const Series& data) { check_fit_resources(data, options, devices); }};
  Pipeline pipeline(inputs, environment);
  double backend_seconds = 0;
  while (pipeline.run_stages()) {
    Requests requests = pipeline.get_requests();
    backend_seconds += measure_seconds(
        [&] { execute_requests(requests, devices, communicator, max_round_seconds); });
    pipeline.store_predictions(requests.predictions);
  }
  std::vector<Model> models;
  std::vector<Points> targets;
  for (std::size_t i = 0; FitState& state : pipeline.extract_states()) {
    if (!state.result) {
      throw Error(state.error);
    }
    models.emplace_back(*inputs[i++].series, std::move(state.result->ensemble));
    targets.push_back(models.back().horizon(horizon));
  }
  std::vector<ForecastRequest> requests;
  for (const auto& [model, at] : std::views::zip(models, targets)) {
    requests.push_back({&model, at});
  }
  for (const ForecastResult& result : predict_many(requests, {.compute = options.compute})) {
    result.rethrow_error();
  }
  return backend_seconds;
}

void print_host_share(const char* path, double season, std::size_t horizon) {
  const auto tables = read_tables(path, {.x = "t", .y = {"y"}, .group = "id"});
  const FitOptions options{.seasons = {season}, .compute = {.device = Device::cpu, .threads = 1}};
  std::vector<SeriesInput> inputs;
  for (const auto& [group, table, error] : tables) {
    if (!table) {
      throw InputError(error);
    }
    inputs.push_back({&table->series, options.seasons});
  }
  double backend_seconds = 0;
  const double total_seconds = measure_seconds([&] {
    for (const auto shard : inputs | std::views::chunk(shard_size)) {
      backend_seconds += fit_and_forecast(shard, options, horizon);
    }
  });
  const double host_seconds = total_seconds - backend_seconds;
  std::println(
      "{} series: {:.2f} s in the back end, {:.2f} s on the host, which is {:.1f}% of that",
      inputs.size(), backend_seconds, host_seconds, 100 * host_seconds / backend_seconds);
}

}  // namespace
}  // namespace bochner::bench

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw bochner::InputError("usage: bochner_host_share FILE SEASON HORIZON");
  }
  bochner::bench::print_host_share(argv[1], std::stod(argv[2]), std::stoul(argv[3]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
