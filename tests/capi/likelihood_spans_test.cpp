#include <gmock/gmock.h>

#include <cmath>

#include "bochner/likelihood.hpp"
#include "io/scratch.hpp"
#include "support/cases.hpp"

namespace bochner::test {
namespace {

TEST(LikelihoodSpans, HoldEachSetsResultsWhateverCameBefore) {
  const Series series = make_uneven_series(20);
  const Parameters good = draw_parameters("sm(2)+rbf", series);
  const std::size_t size = good.values.size();
  std::vector<double> batch(size, -1);
  batch.insert(batch.end(), good.values.begin(), good.values.end());
  Likelihood likelihood(series, good.kernel, {Device::cpu});
  const Evaluations alone = likelihood.evaluate(good.values);

  std::vector<double> nll(2);
  std::vector<double> gradient(batch.size());
  std::vector<Status> status(2);
  likelihood.evaluate(batch, {nll, gradient, status});
  EXPECT_THAT(nll, testing::ElementsAre(HUGE_VAL, alone.nll[0]));
  EXPECT_THAT(status, testing::ElementsAre(Status::invalid_parameters, Status::ok));
  EXPECT_TRUE(std::isnan(gradient[size - 1]));
  EXPECT_EQ(std::vector(gradient.begin() + size, gradient.end()), alone.gradient);

  likelihood.evaluate(good.values, {std::span(nll).first(1)});
  EXPECT_EQ(nll[0], alone.nll[0]);
  EXPECT_THAT([&] { likelihood.evaluate(good.values, {nll}); },
              refuses("results.nll has 2 elements"));
  EXPECT_THAT([&] { likelihood.evaluate(batch, {nll, nll}); },
              refuses("results.gradient has 2 elements"));
  EXPECT_THAT([&] { likelihood.evaluate_on_device(batch, {nll}); }, refuses("CUDA device"));
}

}  // namespace
}  // namespace bochner::test
