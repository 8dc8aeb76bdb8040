// Each feature through C++ and C, for bench/features.py.
#include <array>
#include <charconv>
#include <fstream>

#include "bochner/batch.hpp"
#include "bochner/fitted.hpp"
#include "bochner/report.hpp"
#include "kernel/problem.hpp"
#include "languages.hpp"
#include "solver/solver_table.hpp"
#include "tasks.hpp"

namespace bochner::bench {
namespace {

using Call = std::function<double()>;

Reply in_both(const Request& request, const Call& in_cpp, const Call& in_c) {
  return in_turns(request, {{"seconds", in_cpp}, {"c_seconds", in_c}}, processor_seconds);
}

Parameters parameters_of(const Request& request, std::size_t set) {
  return {Kernel::parse(kernel_name(request)), request.sets.at(set)};
}

double last_in(const Owned<bochner_table>& table, const char* column) {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  const double* values = nullptr;
  check(bochner_table_shape(table.get(), &rows, &columns));
  check(bochner_table_column(table.get(), column, &values));
  return values[rows - 1];
}

double nll_of(const Owned<bochner_model>& model) {
  double nll = 0;
  check(bochner_model_nll(model.get(), &nll));
  return nll;
}

/// The folder's model, in both languages.
struct Saved {
  explicit Saved(const Request& request)
      : in_cpp(Model::load(model_path(request.file))),
        in_c(made_by(bochner_model_destroy, bochner_model_load, request.file.c_str())) {}

  [[nodiscard]] Owned<bochner_series> horizon(int steps) const {
    return made_by(bochner_series_destroy, bochner_model_horizon, in_c.get(), steps);
  }

  Model in_cpp;
  Owned<bochner_model> in_c;
};

}  // namespace

Reply time_yardsticks(const Request& request, int /*batch*/) {
  const Series series{request.x, request.y};
  const Parameters first = parameters_of(request, 0);
  // As a default fit leaves it: several members, and Student's tails.
  const Ensemble ensemble{
      Transform::none,
      {{first, 0.5}, {parameters_of(request, 1), 0.25}, {parameters_of(request, 2), 0.25}},
      {1.1, 30}};
  Model(series, ensemble).save(request.file + "/model.json");
  std::ofstream(request.file + "/parameters.json") << to_json(first);

  Likelihood likelihood(series, first.kernel, Job(request).in_cpp.compute());
  const auto evaluate = [&] { return likelihood.evaluate(first.values).nll[0]; };
  evaluate();
  Reply reply = in_turns(request, {{"evaluation", evaluate}}, processor_seconds);

  std::vector<std::array<char, 32>> cells(4096);
  const auto print = [&] {
    std::ptrdiff_t bytes = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      char* const cell = cells[i].data();
      bytes += std::to_chars(cell, cell + 31, request.y[i % request.y.size()]).ptr - cell + 1;
    }
    return static_cast<double>(bytes);
  };
  const auto read = [&] {
    std::ptrdiff_t bytes = 0;
    for (double value = 0; const auto& cell : cells) {
      bytes += std::from_chars(cell.data(), cell.data() + 31, value).ptr - cell.data() + 1;
    }
    return static_cast<double>(bytes);
  };
  const Reply text = in_turns(request, {{"print", print}, {"read", read}}, processor_seconds);
  for (const char* key : {"print", "read"}) {
    reply[key] = std::get<double>(text.at(key)) / std::get<double>(text.at("value"));
  }
  return reply;
}

Reply time_feature_read(const Request& request, int /*batch*/) {
  const std::string file = request.file + "/data.csv";
  return in_both(
      request, [&] { return read_table(file).series.y.back(); },
      [&] {
        const auto series = made_by(bochner_series_destroy, bochner_series_read, file.c_str(),
                                    nullptr, nullptr, nullptr);
        return last_in(made_by(bochner_table_destroy, bochner_series_rows, series.get()), "y");
      });
}

Reply time_feature_evaluate(const Request& request, int /*batch*/) {
  const Job job(request);
  const Series series{request.x, request.y};
  const Parameters set = parameters_of(request, 0);
  std::vector<double> gradient(set.values.size());
  return in_both(
      request,
      [&] {
        return Likelihood(series, set.kernel, job.in_cpp.compute()).evaluate(set.values).nll[0];
      },
      [&] {
        const auto plan = made_by(bochner_likelihood_destroy, bochner_likelihood_create,
                                  series_in_c(series, series.y.data()).get(),
                                  kernel_name(request).c_str(), job.in_c.get(), 1);
        double nll = 0;
        check(bochner_likelihood_evaluate(plan.get(), 1, set.values.data(), &nll, gradient.data(),
                                          nullptr));
        return nll;
      });
}

Reply time_feature_fit(const Request& request, int /*batch*/) {
  const Job job(request, {{"inference", request.task == "feature_search" ? "ml" : "ensemble"}});
  const Series series{request.x, request.y};
  std::int64_t evaluations = 0;
  Reply reply = in_both(
      request,
      [&] {
        const FitResult result = fit_model(series, {}, job.in_cpp).result;
        evaluations = result.evaluations;
        return result.nll;
      },
      [&] {
        return nll_of(made_by(bochner_model_destroy, bochner_fit,
                              series_in_c(series, series.y.data()).get(), job.in_c.get()));
      });
  reply["evaluations"] = static_cast<double>(evaluations);
  return reply;
}

Reply time_feature_many(const Request& request, int count) {
  const Job job(request);
  const std::ptrdiff_t length = std::ssize(request.x) / count;
  std::vector<Table> tables(count);
  for (int i = 0; i < count; ++i) {
    tables[i].series.x.assign(&request.x[i * length], &request.x[i * length] + length);
    tables[i].series.y.assign(&request.y[i * length], &request.y[i * length] + length);
  }
  std::int64_t evaluations = 0;
  Reply reply = in_both(
      request,
      [&] {
        const auto fits = fit_models(tables, job.in_cpp);
        evaluations = 0;
        for (const auto& each : fits) {
          evaluations += each.value ? each.value->result.evaluations : throw Error(each.error);
        }
        return fits.back().value->result.nll;
      },
      [&] {
        std::vector<Owned<bochner_series>> owners;
        std::vector<const bochner_series*> series;
        series.reserve(tables.size());
        for (const Table& table : tables) {
          series.push_back(
              owners.emplace_back(series_in_c(table.series, table.series.y.data())).get());
        }
        std::vector<bochner_model*> models(count);
        check(bochner_fit_many(count, series.data(), job.in_c.get(), models.data(), nullptr));
        std::for_each(models.begin(), models.end() - 1, bochner_model_destroy);
        return nll_of({models.back(), bochner_model_destroy});
      });
  reply["evaluations"] = static_cast<double>(evaluations);
  return reply;
}

Reply time_feature_predict(const Request& request, int steps) {
  const Job job(request);
  const Saved model(request);
  return in_both(
      request,
      [&] {
        const Points at = model.in_cpp.horizon(steps);
        return model.in_cpp.predict(at, job.in_cpp.predict_options()).upper.back();
      },
      [&] {
        return last_in(made_by(bochner_table_destroy, bochner_model_predict, model.in_c.get(),
                               model.horizon(steps).get(), job.in_c.get()),
                       "upper");
      });
}

Reply time_feature_sample(const Request& request, int steps) {
  constexpr int paths = 100;
  const Job job(request);
  const Saved model(request);
  return in_both(
      request,
      [&] {
        const Points at = model.in_cpp.horizon(steps);
        return model.in_cpp.sample(at, job.in_cpp.sample_options(paths)).back().back();
      },
      [&] {
        return last_in(made_by(bochner_table_destroy, bochner_model_sample, model.in_c.get(),
                               model.horizon(steps).get(), paths, job.in_c.get()),
                       "path_100");
      });
}

Reply time_feature_report(const Request& request, int /*batch*/) {
  const Job job(request);
  const Saved model(request);
  const auto figures_in = [](std::string_view page) {
    double count = 0;
    for (auto at = page.find("<svg"); at != std::string_view::npos;
         at = page.find("<svg", at + 1)) {
      ++count;
    }
    return count;
  };
  return in_both(
      request,
      [&] {
        return figures_in(
            make_report(model.in_cpp, {.predict = job.in_cpp.predict_options()}).html);
      },
      [&] {
        return figures_in(made_by(bochner_text_destroy, bochner_model_report, model.in_c.get(),
                                  nullptr, job.in_c.get())
                              .get());
      });
}

Reply time_feature_save(const Request& request, int /*batch*/) {
  const Saved model(request);
  const std::string copy = request.file + "/copy.json";
  const auto bytes = [&] { return static_cast<double>(std::filesystem::file_size(copy)); };
  return in_both(
      request,
      [&] {
        model.in_cpp.save(copy);
        return bytes();
      },
      [&] {
        check(bochner_model_save(model.in_c.get(), copy.c_str()));
        return bytes();
      });
}

Reply time_feature_load(const Request& request, int /*batch*/) {
  return in_both(
      request, [&] { return Model::load(model_path(request.file)).parameters().values.back(); },
      [&] {
        const auto model = made_by(bochner_model_destroy, bochner_model_load, request.file.c_str());
        return last_in(made_by(bochner_table_destroy, bochner_model_parameters, model.get()),
                       "value");
      });
}

Reply time_solvers(const Request& request, int /*batch*/) {
  Series series{request.x, request.y};
  series.yerr.assign(request.task == "solvers_with_errors" ? series.x.size() : 0, 0.1);
  const Kernel kernel = Kernel::parse(kernel_name(request));
  std::vector<double> sets;
  for (const std::vector<double>& set : request.sets) {
    sets.insert(sets.end(), set.begin(), set.end());
  }
  const auto count = static_cast<int>(request.sets.size());
  ComputeOptions compute = Job(request).in_cpp.compute();
  const Solver chosen = Likelihood(series, kernel, compute, count).solver();

  // To be the best, one that is left out would have to beat its estimate eightfold.
  const Problem problem(series, kernel);
  const double max_seconds = 8 * estimate_core_seconds(problem.get_view(), chosen);
  Calls calls;
  for (const SolverInfo& info : get_solver_table()) {
    if (info.get_unsupported_reason(problem.get_view()) == nullptr &&
        info.estimate_core_seconds(problem.get_view()) < max_seconds) {
      compute.solver = info.solver;
      const auto plan = std::make_shared<Likelihood>(series, kernel, compute, count);
      std::ignore = plan->evaluate(request.sets[0]);
      calls[std::string(info.name)] = [&, plan] { return plan->evaluate(sets).nll[0]; };
    }
  }
  Reply reply = in_turns(request, calls, processor_seconds, 0.5, 1e-6);
  reply["chosen"] = std::string(to_string(chosen));
  return reply;
}

}  // namespace bochner::bench
