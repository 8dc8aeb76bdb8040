// Parsing and validation of kernels and series.
#include <gmock/gmock.h>

#include <cmath>

#include "bochner/error.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Kernel, ParsingIgnoresWhitespaceAndCase) {
  const Kernel kernel = Kernel::parse(" SM( 10 ) + poly(2)+Matern32");
  EXPECT_EQ(kernel.to_string(), "sm(10)+poly(2)+matern32");
  EXPECT_EQ(kernel.parameter_count(), 36U);
  EXPECT_EQ(kernel.field(0, "bandwidth").offset, 22U);
  EXPECT_EQ(kernel.field(2, "lengthscale").offset, 35U);
  EXPECT_EQ(Kernel::parse("sm(auto)+rbf").to_string(), "sm(auto)+rbf");
}

TEST(Kernel, InvalidInputThrowsWithItsCause) {
  for (const auto& [text, cause] :
       {std::pair{"", "write a sum"},
        {"sm(3)+", "write a sum"},
        {"sm(3", "write a sum"},
        {"sm(2.5)", "write a sum"},
        {"sm(2)*rbf", "write a sum"},
        {"sm", "number of components"},
        {"sm(0)", "from 1 to 1024"},
        {"sm(-1)", "from 1 to 1024"},
        {"sm(99999999999)", "from 1 to 1024"},
        {"poly(auto)", "degree"},
        {"rbf(0)", "takes no number"},
        {"periodic", "the terms are sm(Q), gsm(Q), harmonics(H), poly(d)"}}) {
    EXPECT_THAT([kernel_text = text] { return Kernel::parse(kernel_text); },
                ThrowsMessage<InputError>(HasSubstr(cause)))
        << text;
  }
  EXPECT_THAT([] { Likelihood(make_even_series(9), Kernel::parse("sm(auto)")); },
              ThrowsMessage<InputError>(HasSubstr("only a fit")));
}

TEST(Series, ObservedRowsAreSortedAndKeepTheirErrors) {
  const Series rows = observed({{3, NAN, 1, 1}, {30, NAN, 10, 11}, {0.3, NAN, 0.1, 0.2}});
  EXPECT_THAT(rows.x, ElementsAre(1, 1, 3));
  EXPECT_THAT(rows.y, ElementsAre(10, 11, 30));
  EXPECT_THAT(rows.yerr, ElementsAre(0.1, 0.2, 0.3));
}

TEST(Series, InvalidInputThrowsWithItsCause) {
  for (const auto& [series, cause] : {std::pair{Series{}, "no observations"},
                                      {Series{{1}, {NAN}}, "every y is missing"},
                                      {Series{{1, 2}, {1}}, "differ in length"},
                                      {Series{{1, NAN}, {1, 2}}, "x of point 2"},
                                      {Series{{1, 2}, {HUGE_VAL, 2}}, "y of point 1"},
                                      {Series{{1, 2}, {1, 2}, {1, -1}}, "yerr of point 2"},
                                      {Series{{1, 2}, {1, 2}, {1, 1e200}}, "exceeds the maximum"},
                                      {Series{{1, 2}, {1e300, -1e300}}, "rescale"}}) {
    EXPECT_THAT([data = series] { Likelihood(data, Kernel::parse("rbf")); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST(Series, RescalingShiftsTheNllByTheLogJacobian) {
  const Series series = make_uneven_series(30);
  const Parameters parameters = draw_parameters("rbf", series);
  const double nll = Likelihood(series, parameters.kernel).evaluate(parameters.values).nll[0];
  for (const double scale : {3e-40, 7e40}) {
    Series scaled = series;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      scaled.x[i] /= scale;
      scaled.y[i] *= scale;
    }
    const std::vector<double>& v = parameters.values;
    const std::vector values = {v[0] * scale, v[1] * scale * scale, v[2] * scale * scale,
                                v[3] / scale};
    EXPECT_NEAR(Likelihood(scaled, parameters.kernel).evaluate(values).nll[0],
                nll + 30 * std::log(scale), 1e-8);
  }
}

}  // namespace
}  // namespace bochner::test
