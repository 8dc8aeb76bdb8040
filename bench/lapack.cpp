// The CPU's floors, and the plain reference.
#include <dlfcn.h>

#include <numbers>
#include <stdexcept>

#include "floor_matrix.hpp"
#include "tasks.hpp"

// Fortran passes the lengths of strings last.
extern "C" {
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dpotri_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dpotrs_(const char* triangle, const int* n, const int* columns, const double* a,
             const int* lda, double* b, const int* ldb, int* info, std::size_t);
void dgemm_(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
            const int* k, const double* alpha, const double* a, const int* lda, const double* b,
            const int* ldb, const double* beta, double* c, const int* ldc, std::size_t,
            std::size_t);
}

namespace bochner::bench {
namespace {

using std::numbers::pi;

void in_place(decltype(dpotrf_) routine, int n, std::vector<double>& lower) {
  int info = 0;
  routine("L", &n, lower.data(), &n, &info, 1);
  if (info != 0) {
    throw std::runtime_error("LAPACK finds the matrix not positive definite");
  }
}

/// Names OpenBLAS's kernels, since a floor means little if they do not suit the processor.
std::string library_name() {
  auto* const config = reinterpret_cast<char* (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_config"));
  return config ? config() : "a LAPACK other than OpenBLAS";
}

/// One component at one lag, with its derivatives.
struct Component {
  double value, by_weight, by_frequency, by_bandwidth;
};

Component component_at(std::span<const double> set, int count, int q, double lag) {
  const double weight = set[2 + q];
  const double phase = 2 * pi * set[2 + count + q] * lag;
  const double bandwidth = set[2 + 2 * count + q];
  const double envelope = std::exp(-2 * pi * pi * bandwidth * bandwidth * lag * lag);
  const double value = weight * envelope * std::cos(phase);
  return {value, envelope * std::cos(phase), -2 * pi * lag * weight * envelope * std::sin(phase),
          -4 * pi * pi * bandwidth * lag * lag * value};
}

std::vector<double> lower_covariance(const Request& request, std::span<const double> set) {
  const std::size_t n = request.x.size();
  std::vector<double> matrix(n * n);
  for (std::size_t j = 0; j < n; ++j) {
    matrix[j * n + j] = set[1];
    for (std::size_t i = j; i < n; ++i) {
      const double lag = request.x[i] - request.x[j];
      for (int q = 0; q < request.components; ++q) {
        matrix[j * n + i] += component_at(set, request.components, q, lag).value;
      }
    }
  }
  return matrix;
}

/// Half the sum of (K^-1 - alpha alpha') dK, over all pairs.
std::vector<double> gradient_from(const Request& request, std::span<const double> set,
                                  std::span<const double> inverse, std::span<const double> alpha) {
  const std::size_t n = alpha.size();
  const int count = request.components;
  std::vector<double> gradient(set.size());
  for (std::size_t j = 0; j < n; ++j) {
    gradient[0] -= alpha[j];
    gradient[1] += (inverse[j * n + j] - alpha[j] * alpha[j]) / 2;
    for (std::size_t i = j; i < n; ++i) {
      const double share = (inverse[j * n + i] - alpha[i] * alpha[j]) * (i == j ? 0.5 : 1);
      for (int q = 0; q < count; ++q) {
        const Component component = component_at(set, count, q, request.x[i] - request.x[j]);
        gradient[2 + q] += share * component.by_weight;
        gradient[2 + count + q] += share * component.by_frequency;
        gradient[2 + 2 * count + q] += share * component.by_bandwidth;
      }
    }
  }
  return gradient;
}

Reply reference(const Request& request) {
  const std::vector<double>& set = request.sets.at(0);
  const int n = static_cast<int>(request.x.size());
  std::vector<double> matrix = lower_covariance(request, set);
  in_place(dpotrf_, n, matrix);

  std::vector<double> alpha = request.y;
  for (double& value : alpha) {
    value -= set[0];
  }
  const int one = 1;
  int info = 0;
  dpotrs_("L", &n, &one, matrix.data(), &n, alpha.data(), &n, &info, 1);

  double nll = n * std::log(2 * pi) / 2;
  for (std::size_t i = 0; i < alpha.size(); ++i) {
    nll += (request.y[i] - set[0]) * alpha[i] / 2 + std::log(matrix[i * (n + 1)]);
  }
  in_place(dpotri_, n, matrix);
  return {{"nll", nll}, {"gradient", gradient_from(request, set, matrix, alpha)}};
}

}  // namespace

Reply time_reference(const Request& request, int /*batch*/) {
  Reply reply;
  const double seconds = median_seconds(request, [&] { reply = reference(request); });
  reply["seconds"] = seconds;
  return reply;
}

Reply time_inversion(const Request& request, int /*batch*/) {
  const FloorMatrix known(request.points);
  const std::vector<double> original = known.values();
  std::vector<double> matrix;
  const auto invert = [&] {
    in_place(dpotrf_, request.points, matrix);
    in_place(dpotri_, request.points, matrix);
  };
  const double seconds = median_seconds(request, invert, [&] { matrix = original; });
  return {{"seconds", seconds},
          {"residual", known.distance_from_inverse(matrix)},
          {"library", library_name()}};
}

Reply time_product(const Request& request, int /*batch*/) {
  const int n = request.points;
  const FloorMatrix known(n);
  const std::vector<double> matrix = known.values();
  std::vector<double> square(matrix.size());
  const double one = 1;
  const double zero = 0;
  const double seconds = median_seconds(request, [&] {
    dgemm_("N", "N", &n, &n, &n, &one, matrix.data(), &n, matrix.data(), &n, &zero, square.data(),
           &n, 1, 1);
  });
  return {{"seconds", seconds},
          {"residual", known.distance_from_square(square)},
          {"library", library_name()}};
}

}  // namespace bochner::bench
