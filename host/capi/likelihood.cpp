#include "bochner/likelihood.hpp"

#include <algorithm>

#include "bochner/error.hpp"
#include "handles.hpp"

using namespace bochner;
using namespace bochner::capi;

static_assert(BOCHNER_SET_OK == static_cast<int>(Status::ok) &&
              BOCHNER_SET_INVALID_PARAMETERS == static_cast<int>(Status::invalid_parameters) &&
              BOCHNER_SET_NOT_POSITIVE_DEFINITE ==
                  static_cast<int>(Status::not_positive_definite) &&
              BOCHNER_SET_INACCURATE == static_cast<int>(Status::inaccurate));

struct bochner_likelihood {
  Likelihood plan;
  Axis axis;
};

namespace {

using Evaluate = void (Likelihood::*)(std::span<const double>, const EvaluationSpans&);

template <class T>
std::span<T> make_optional_span(T* values, std::size_t size) {
  return {values, values == nullptr ? 0 : size};
}

int evaluate_with(Evaluate evaluate, bochner_likelihood* likelihood, int64_t sets,
                  const double* parameters, double* nll, double* gradient, int32_t* status) {
  return call_guarded([&] {
    const std::size_t count = check_count(sets, "sets");
    const std::size_t size =
        count * require_non_null(likelihood, "the likelihood")->plan.kernel().parameter_count();
    if (count > 0) {
      (likelihood->plan.*evaluate)({require_non_null(parameters, "parameters"), size},
                                   {{require_non_null(nll, "nll"), count},
                                    make_optional_span(gradient, size),
                                    make_optional_span(reinterpret_cast<Status*>(status), count)});
    }
  });
}

}  // namespace

int bochner_likelihood_create(const bochner_series* series, const char* kernel,
                              const bochner_settings* settings, int64_t expected_evaluations,
                              bochner_likelihood** likelihood) {
  return create_result(likelihood, [&] {
    const Table& table = get_observations(series);
    return bochner_likelihood{
        Likelihood(table.series, require_non_null(kernel, "kernel"),
                   get_settings(settings).compute(), std::max<int64_t>(expected_evaluations, 1)),
        table.axis};
  });
}

void bochner_likelihood_destroy(bochner_likelihood* likelihood) { delete likelihood; }

int bochner_likelihood_parameter_count(const bochner_likelihood* likelihood, int64_t* count) {
  return call_guarded([&] {
    const Kernel& kernel = require_non_null(likelihood, "the likelihood")->plan.kernel();
    *require_non_null(count, "count") = static_cast<int64_t>(kernel.parameter_count());
  });
}

int bochner_likelihood_field(const bochner_likelihood* likelihood, int64_t term, const char* name,
                             int64_t* offset, int64_t* size) {
  return call_guarded([&] {
    const Kernel& kernel = require_non_null(likelihood, "the likelihood")->plan.kernel();
    if (term < 0 || term >= std::ssize(kernel.terms())) {
      throw InputError("the kernel " + kernel.to_string() + " has no such term");
    }
    const Field& field = kernel.field(term, require_non_null(name, "name"));
    *require_non_null(offset, "offset") = static_cast<int64_t>(field.offset);
    *require_non_null(size, "size") = static_cast<int64_t>(field.size);
  });
}

int bochner_likelihood_backend(const bochner_likelihood* likelihood, const char** device,
                               const char** solver) {
  return call_guarded([&] {
    const Likelihood& plan = require_non_null(likelihood, "the likelihood")->plan;
    *require_non_null(device, "device") =
        to_string(plan.device()).data();  // These are whole literals.
    *require_non_null(solver, "solver") = to_string(plan.solver()).data();
  });
}

int bochner_likelihood_evaluate(bochner_likelihood* likelihood, int64_t sets,
                                const double* parameters, double* nll, double* gradient,
                                int32_t* status) {
  return evaluate_with(&Likelihood::evaluate, likelihood, sets, parameters, nll, gradient, status);
}

int bochner_likelihood_evaluate_on_device(bochner_likelihood* likelihood, int64_t sets,
                                          const double* parameters, double* nll, double* gradient,
                                          int32_t* status) {
  return evaluate_with(&Likelihood::evaluate_on_device, likelihood, sets, parameters, nll, gradient,
                       status);
}

int bochner_likelihood_posterior(bochner_likelihood* likelihood, const double* parameters,
                                 const bochner_series* at, bochner_table** table) {
  return create_result(table, [&] {
    const std::size_t size =
        require_non_null(likelihood, "the likelihood")->plan.kernel().parameter_count();
    const Series points = convert_rows(require_non_null(at, "at")->table, likelihood->axis);
    const Posterior posterior =
        likelihood->plan.posterior({require_non_null(parameters, "parameters"), size}, points);
    return bochner_table{
        {{"x", points.x}, {"mean", posterior.mean}, {"variance", posterior.variance}}};
  });
}
