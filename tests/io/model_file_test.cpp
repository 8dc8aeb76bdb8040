#include "bochner/model.hpp"
#include "io/scratch.hpp"

namespace bochner::test {
namespace {

using namespace std::chrono_literals;

Model sample() {
  const Kernel kernel({{"sm", 1}, {"poly", 1, 1.0 / 3, 2.0 / 7}});
  const Member best{{kernel, {1.0 / 3, 0.125, 2.0 / 3, 0.7, 1.0 / 90, 1e-7 / 3, 1.1}}, 2.0 / 3};
  const Member other{{Kernel::parse("rbf"), {0, 0.1, 1, 2}}, 1.0 / 3};
  return {{{2.5, 0.1 + 0.2, 1e-3 / 3}, {1.0 / 7, 5e-324, 4}, {0.25, 0, 1.0 / 9}},
          {Transform::log, {best, other}, {8.0 / 7, 4.5}},
          {"the \"date\"", Calendar{15, 9h, 24h, -210min}},
          {2}};
}

TEST(ModelFile, AReloadedModelPredictsTheSameBits) {
  const Scratch scratch;
  const Model model = sample();
  model.save(scratch.path("new/model.json"));
  const Model loaded = Model::load(scratch.path("new/model.json"));
  EXPECT_EQ(loaded.axis(), model.axis());
  EXPECT_EQ(loaded.parameters().kernel, model.parameters().kernel);
  EXPECT_EQ(loaded.parameters().values, model.parameters().values);
  EXPECT_EQ(loaded.data().y, model.data().y);

  const std::vector<double> at = {-1, 0.4, 7};
  const PredictOptions options{.compute = {.device = Device::cpu}};
  EXPECT_EQ(loaded.predict(at, options).mean, model.predict(at, options).mean);
  EXPECT_EQ(loaded.predict(at, options).sd, model.predict(at, options).sd);
  EXPECT_EQ(loaded.predict(at, options).upper, model.predict(at, options).upper);
  EXPECT_EQ(loaded.unused(), model.unused());
}

TEST(ModelFile, EveryTruncationIsRefused) {
  Scratch scratch;
  const std::string text = sample().to_json();
  for (std::size_t size = 0; size <= text.rfind('}'); ++size) {
    ASSERT_THAT([&] { return Model::load(scratch.write("model.json", text.substr(0, size))); },
                refuses("cannot load the model"));
  }
}

TEST(ModelFile, DamageIsRefusedWithItsCause) {
  const std::string text = sample().to_json();
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  const std::pair<std::string, const char*> cases[] = {
      {"[]", "\"format_version\" is missing"},
      {replaced(text, R"("format_version":2)", R"("format_version":1)"),
       "is 1, but this bochner reads only 2"},
      {R"({"format_version": 3})", "use a newer one"},
      {R"({"format_version": 4294967297})", "must be an integer"},
      {R"({"format_version": true})", "must be an integer"},
      {replaced(text, "\"yerr\"", "\"err\""), "\"yerr\" is missing"},
      {replaced(text, ",2.5]", "]"), "differ in length"},
      {replaced(text, ",2.5]", ",null]"), "\"x\" must be an array of numbers"},
      {replaced(text, ",2.5]", ",1e999]"), "overflow"},
      {replaced(text, "0.25", "-0.25"), "must be finite and >= 0"},
      {replaced(text, "0.125", "-0.125"), "negative"},
      {replaced(text, "0.125", "null"), "finite"},
      {replaced(text, "0.125", "\"0.125\""), "cannot hold a string"},
      {replaced(text, "0.125", deep), "nested too deeply"},
      {replaced(text, "0.125", R"(["\"]]",)" + deep + "]"), "nested too deeply"},
      {replaced(text, "[0.7]", "[0.7,0.8]"), "array of length 2"},
      {replaced(text, "\"members\":[", "\"members\":[{},"), "\"parameters\" is missing"},
      {replaced(text, "0.6666666666666666,", "0.5,"), "add up to 1"},
      {replaced(text, "\"log\"", "\"sqrt\""), "transform"},
      {replaced(text, ":4.5", ":2"), "degrees of freedom"},
      {replaced(text, "5e-324", "0"), "log y"},
      {replaced(text, "[2]", "[-2]"), "non-negative integers"},
      {replaced(text, R"("group":"")", R"("group":"id")"), "\"groups\" is missing"},
      {replaced(text, R"("type":"sm")", R"x("type":"sm(auto)")x"), "unknown kernel term"},
      {replaced(text, R"("the \"date\"")", "5"), "must be string"},
      {replaced(text, "\"day_of_month\":15", "\"day_of_month\":32"), "out of range"},
      {replaced(text, "86400000000", "0"), "out of range"},
      {replaced(text, "-210", "-2100"), "out of range"},
  };
  Scratch scratch;
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { return Model::load(scratch.write("model.json", bad.first)); },
                refuses(bad.second));
  }
}

}  // namespace
}  // namespace bochner::test
