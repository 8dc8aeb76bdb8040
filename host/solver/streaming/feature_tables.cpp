#include "solver/streaming/feature_tables.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

namespace bochner::streaming {
namespace {

/// Hundreds of steps are multiplied together, and the product must be accurate to double precision.
using Real = long double;
using Vector = std::vector<Real>;
/// A list of rows.
using SquareMatrix = std::vector<Vector>;

/// Padding that allows a whole SIMD vector to be loaded from the last row of a table.
constexpr int simd_padding = 8;

constexpr int gaussian_knots_per_length = 32;
constexpr int matern_knots_per_length = 16;

struct Mode {
  Real eigenvalue, edge_value;
};

/// The features are least accurate at the edge of their domain, so the domain extends this far
/// beyond the split point. This makes the derivatives two digits more accurate.
constexpr Real margin = 0.125;

/// exp(-(s + t)^2 / 2) = sum_k eigenvalue_k u_k(s) u_k(t), where the u_k are orthonormal on
/// [-margin, infinity) and u_k(-margin) = edge_value_k. Computed in quadruple precision from 96
/// Gauss-Legendre nodes on an interval of length 13.
constexpr std::array<Mode, max_feature_count> gaussian_modes = {{
    {8.5872694507392339705e-01L, 1.2146118016865726637L},
    {-1.2182985374892609656e-01L, 1.6891092480883816247L},
    {1.5081936082175415625e-02L, 1.9470560665824098678L},
    {-1.8013809963362819177e-03L, 2.1320472609900972952L},
    {2.1147930750441166266e-04L, 2.2795399113509804464L},
    {-2.4564351883069270424e-05L, 2.4035856612351639986L},
    {2.8321504261868998559e-06L, 2.5113805681418545489L},
    {-3.2471927446745870818e-07L, 2.6071578688968034081L},
    {3.7067800606898323689e-08L, 2.6936392491332184775L},
    {-4.2163505379846314159e-09L, 2.7726876093151542843L},
    {4.7817114379518719174e-10L, 2.8456390354976496891L},
    {-5.4091442755142222210e-11L, 2.9134872077050010190L},
    {6.1054916946850137764e-12L, 2.9769929443086188628L},
    {-6.8782376189979411735e-13L, 3.0367528103119947041L},
    {7.7355865735761525777e-14L, 3.0932439708298300994L},
    {-8.6865455503385365959e-15L, 3.1468545757239790223L},
    {9.7410105878034395713e-16L, 3.1979049688699447552L},
    {-1.0909859646016572289e-16L, 3.2466628769738139378L},
    {1.2205053066867891516e-17L, 3.2933545307196167597L},
    {-1.3639742778246107291e-18L, 3.3381729669163450267L},
}};

/// k(t) = c' exp(A t) b. `vectors` is indexed by FeatureKind.
struct LinearSystem {
  SquareMatrix a;
  std::array<Vector, feature_kind_count> vectors;
};

template <class Number>
std::vector<Number> multiply_vector(const std::vector<std::vector<Number>>& matrix,
                                    const std::vector<Number>& vector,
                                    std::type_identity_t<Number> scale = 1) {
  std::vector<Number> product(matrix.size());
  std::ranges::transform(matrix, product.begin(), [&](const std::vector<Number>& row) {
    return scale * std::inner_product(row.begin(), row.end(), vector.begin(), Number{0});
  });
  return product;
}

/// A Taylor series spans less than one knot, so double precision suffices and is several times
/// faster.
using DoubleMatrix = std::vector<std::vector<double>>;

DoubleMatrix round_to_double(const SquareMatrix& matrix) {
  DoubleMatrix result;
  for (const Vector& row : matrix) {
    result.emplace_back(row.begin(), row.end());
  }
  return result;
}

SquareMatrix make_transpose(const SquareMatrix& matrix) {
  SquareMatrix result = matrix;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < matrix.size(); ++j) {
      result[i][j] = matrix[j][i];
    }
  }
  return result;
}

SquareMatrix make_identity(std::size_t size) {
  SquareMatrix result(size, Vector(size));
  for (std::size_t i = 0; i < size; ++i) {
    result[i][i] = 1;
  }
  return result;
}

/// exp(A t), for a small t.
SquareMatrix compute_matrix_exponential(const SquareMatrix& a, Real t) {
  constexpr int max_power = 32;
  SquareMatrix columns = make_identity(a.size());
  for (Vector& column : columns) {
    Vector term = column;
    for (int power = 1; power <= max_power; ++power) {
      term = multiply_vector(a, term, t / power);
      std::ranges::transform(column, term, column.begin(), std::plus());
    }
  }
  return make_transpose(columns);
}

/// The states are the eigenfunctions u_k, so truncation to the first few is optimal.
LinearSystem make_gaussian_system() {
  LinearSystem system;
  auto& [c, b, lag, derivative] = system.vectors;
  for (const Mode& row : gaussian_modes) {
    c.push_back(row.edge_value);
    b.push_back(row.eigenvalue * row.edge_value);
    system.a.emplace_back();
    for (const Mode& column : gaussian_modes) {
      system.a.back().push_back(-b.back() * column.edge_value /
                                (row.eigenvalue + column.eigenvalue));
    }
  }
  const SquareMatrix margin_transition = compute_matrix_exponential(system.a, margin);
  c = multiply_vector(make_transpose(margin_transition), c);
  b = multiply_vector(margin_transition, b);
  // t k = -k', and t k' = -k'' - k.
  lag = multiply_vector(system.a, b, -1);
  derivative = multiply_vector(system.a, lag);
  for (std::size_t k = 0; k < b.size(); ++k) {
    derivative[k] -= b[k];
  }
  return system;
}

/// The states are t^n exp(-t) / n!. The derivatives need one more state than k does.
LinearSystem make_matern_system(Envelope envelope) {
  const Profile profile = make_profile(envelope, 1);
  const std::size_t size = profile.value2 != 0 ? 4 : (profile.value1 != 0 ? 3 : 2);
  LinearSystem system{SquareMatrix(size, Vector(size)), {make_identity(size)[0]}};
  for (std::size_t n = 0; n < size; ++n) {
    system.a[n][n] = -1;
    if (n > 0) {
      system.a[n - 1][n] = 1;
    }
  }
  system.vectors[outgoing] = {1, profile.value1, 2 * profile.value2, 0};
  system.vectors[outgoing_lag] = {0, 1, 2 * profile.value1, 6 * profile.value2};
  system.vectors[outgoing_derivative] = {0, profile.derivative1, 2 * profile.derivative2,
                                         6 * profile.derivative3};
  for (Vector& vector : system.vectors) {
    vector.resize(size);
  }
  return system;
}

/// Writes the Taylor series of exp(A t) `knot_value`, with t in knots.
void write_series(FeatureTableData& tables, FeatureKind kind, int knot, const DoubleMatrix& a,
                  const Vector& knot_value) {
  std::vector<double> term(knot_value.begin(), knot_value.end());
  const FeatureTable& dimensions = tables.dimensions;
  double* row = &tables.series[(Index{kind} * dimensions.knot_count + knot) * series_term_count *
                               dimensions.row_stride];
  for (int power = 0; power < series_term_count; ++power, row += dimensions.row_stride) {
    std::copy_n(term.begin(), dimensions.feature_count, row);
    term = multiply_vector(a, term, 1.0 / (dimensions.knots_per_length * (power + 1)));
  }
}

FeatureTableData tabulate_envelope(Envelope envelope) {
  const bool is_gaussian = envelope == Envelope::gaussian;
  LinearSystem system = is_gaussian ? make_gaussian_system() : make_matern_system(envelope);
  const auto size = static_cast<int>(system.a.size());
  const int knots_per_length = is_gaussian ? gaussian_knots_per_length : matern_knots_per_length;
  const int knot_count =
      static_cast<int>(make_profile(envelope, 1).cutoff_distance * knots_per_length) + 2;
  FeatureTableData tables{
      {size, round_up(size, is_gaussian ? 8 : 4), knot_count, knots_per_length, nullptr, nullptr}};
  tables.series.resize(Index{feature_kind_count} * knot_count * series_term_count *
                           tables.dimensions.row_stride +
                       simd_padding);

  const SquareMatrix step = compute_matrix_exponential(system.a, Real{1} / knots_per_length);
  const SquareMatrix step_transposed = make_transpose(step);
  const DoubleMatrix a = round_to_double(system.a);
  const DoubleMatrix a_transposed = round_to_double(make_transpose(system.a));
  SquareMatrix columns = make_identity(size);
  for (int knot = 0; knot < knot_count - 1; ++knot) {
    for (Vector& column : columns) {
      tables.transitions.insert(tables.transitions.end(), column.begin(), column.end());
      column = multiply_vector(step, column);
    }
    for (const FeatureKind kind : {incoming, outgoing, outgoing_lag, outgoing_derivative}) {
      Vector& vector = system.vectors[kind];
      write_series(tables, kind, knot, kind == incoming ? a_transposed : a, vector);
      vector = multiply_vector(kind == incoming ? step_transposed : step, vector);
    }
  }
  tables.transitions.resize(Index{knot_count} * size * size);
  return tables;
}

FeatureTableData tabulate_narrow() {
  constexpr int knots_per_length = gaussian_knots_per_length;
  constexpr int knots_per_side = static_cast<int>(max_narrow_argument * knots_per_length) + 1;
  FeatureTableData tables{{max_feature_count, round_up(max_feature_count, 8),
                           2 * knots_per_side + 2, knots_per_length, nullptr, nullptr}};
  tables.series.resize(Index{tables.dimensions.knot_count} * series_term_count *
                           tables.dimensions.row_stride +
                       simd_padding);
  // Each derivative involves the next feature, so the Taylor series need additional features.
  constexpr int size = max_feature_count + series_term_count;
  SquareMatrix derivative(size, Vector(size));
  for (int n = 1; n < size; ++n) {
    derivative[n][n - 1] = std::sqrt(static_cast<Real>(n));
    derivative[n - 1][n] = -derivative[n][n - 1];
  }
  const DoubleMatrix a = round_to_double(derivative);
  for (int knot = 0; knot <= 2 * knots_per_side; ++knot) {
    const Real u = static_cast<Real>(knot - knots_per_side) / knots_per_length;
    Vector features = {std::exp(-u * u / 2)};
    for (int n = 1; n < size; ++n) {
      features.push_back(features.back() * u / derivative[n][n - 1]);
    }
    write_series(tables, incoming, knot, a, features);
  }
  return tables;
}

}  // namespace

const FeatureTableData& get_feature_table_data(int index) {
  static std::array<std::once_flag, feature_table_count> once_flags;
  static std::array<FeatureTableData, feature_table_count> tables;
  std::call_once(once_flags.at(index), [index] {
    tables[index] = index == narrow_table_index ? tabulate_narrow()
                                                : tabulate_envelope(static_cast<Envelope>(index));
  });
  return tables[index];
}

}  // namespace bochner::streaming
