#include <atomic>
#include <filesystem>
#include <fstream>

#include "distributed/jobs.hpp"
#include "distributed/thread_transport.hpp"
#include "io/scratch.hpp"

namespace bochner::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

/// Leaves the files as a kill would: nothing is saved while the exception propagates.
struct Killed {};

class Checkpoints : public OnEachDevice, protected Scratch {
 protected:
  FitOptions make_saving_options(Inference inference, double interval) {
    FitOptions options = make_small_options(inference, GetParam());
    options.checkpoint = {path() / "saved", interval,
                          [this](std::string_view line) { notices.emplace_back(line); }};
    return options;
  }

  FitOptions interrupt_after(std::int64_t evaluations, FitOptions options) {
    interrupt_flag = false;
    options.interrupt = &interrupt_flag;
    options.progress = [this, evaluations](const Progress& progress) {
      interrupt_flag = progress.evaluations >= evaluations;
    };
    return options;
  }

  static FitOptions disable_checkpoint(FitOptions options) {
    options.checkpoint = {};
    return options;
  }

  [[nodiscard]] std::vector<fs::path> list_files() const {
    std::vector<fs::path> paths;
    for (const auto& entry : fs::recursive_directory_iterator(path())) {
      if (entry.is_regular_file()) {
        paths.push_back(entry);
      }
    }
    std::ranges::sort(paths);
    return paths;
  }

  Series series = make_even_series(36, {5});
  std::vector<std::string> notices;
  std::atomic<bool> interrupt_flag = false;
};

TEST_P(Checkpoints, ARepeatedlyInterruptedFitEndsWithTheSameBits) {
  for (const Inference inference : {Inference::ml, Inference::ensemble}) {
    const FitOptions options = make_saving_options(inference, 1000);
    const FitResult expected = fit(series, disable_checkpoint(options));
    notices.clear();
    for (const double part : {0.2, 0.6}) {
      const auto at = std::llround(part * static_cast<double>(expected.evaluations));
      EXPECT_EQ(fit(series, interrupt_after(at, options)).ending, Ending::interrupted);
      EXPECT_EQ(list_files().size(), 1U);
    }
    EXPECT_EQ(hash_result(fit(series, options)), hash_result(expected));
    EXPECT_THAT(notices, ElementsAre(HasSubstr("resuming"), HasSubstr("resuming")));
    EXPECT_THAT(list_files(), testing::IsEmpty());
  }
}

TEST_P(Checkpoints, ManySeriesResume) {
  const std::vector<Series> many = make_several_series(5);
  FitOptions options = make_saving_options(Inference::ml, 1000);
  options.evaluations = is_simulated(GetParam()) ? 120 : 10'000;
  const std::vector<Attempt> expected = fit_many(many, disable_checkpoint(options));
  FitOptions interruptible = options;
  interruptible.interrupt = &interrupt_flag;
  int reports = 0;
  interruptible.progress = [&](const Progress& progress) {
    interrupt_flag = progress.fraction > 0 || ++reports > 4;
  };
  EXPECT_NE(hash_result(fit_many(many, interruptible)), hash_result(expected));
  EXPECT_EQ(hash_result(fit_many(many, options)), hash_result(expected));
  EXPECT_THAT(notices, ElementsAre(HasSubstr("resuming")));
  EXPECT_THAT(list_files(), testing::IsEmpty());
}

BOCHNER_ON_EACH_DEVICE(Checkpoints);

class CheckpointFiles : public Checkpoints {};

TEST_P(CheckpointFiles, AShortFitWritesNothing) {
  std::ignore = fit(series, make_saving_options(Inference::ensemble, 1000));
  std::ignore = fit_many(make_several_series(3), make_saving_options(Inference::ml, 1000));
  EXPECT_FALSE(fs::exists(path() / "saved"));
}

TEST_P(CheckpointFiles, AKilledFitResumesOnOtherRanks) {
  const FitOptions options = make_saving_options(Inference::ml, 0);
  const FitResult expected = fit(series, disable_checkpoint(options));
  for (const auto& [before, after] : {std::pair(1, 3), std::pair(2, 1)}) {
    FitOptions killed_options = options;
    killed_options.progress = [&](const Progress& progress) {
      if (2 * progress.evaluations > expected.evaluations) {
        throw Killed();
      }
    };
    run_on_ranks(before,
                 [&](Transport& mpi) { EXPECT_ANY_THROW(fit(series, killed_options, &mpi)); });
    notices.clear();
    run_on_ranks(after, [&](Transport& mpi) {
      EXPECT_EQ(hash_result(fit(series, options, &mpi)), hash_result(expected));
    });
    EXPECT_THAT(notices, ElementsAre(HasSubstr("resuming")));
  }
}

TEST_P(CheckpointFiles, AResumedFitStartsFromTheSnapshot) {
  FitOptions options = make_saving_options(Inference::ml, 1000);
  const std::int64_t saved_count = fit(series, interrupt_after(300, options)).evaluations;
  std::vector<std::int64_t> counts;
  options.progress = [&](const Progress& progress) { counts.push_back(progress.evaluations); };
  std::ignore = fit(series, options);
  EXPECT_GE(saved_count, 300);
  EXPECT_GE(counts.at(0), saved_count);
}

TEST_P(CheckpointFiles, AFinishedFitThatIsKeptIsNotRunAgain) {
  FitOptions options = make_saving_options(Inference::ml, 0);
  std::string kept;
  options.checkpoint.keep = &kept;
  const FitResult expected = fit(series, options);
  EXPECT_THAT(list_files(), ElementsAre(fs::path(kept) / "finished"));
  options.progress = [](const Progress& /*progress*/) { ADD_FAILURE(); };
  EXPECT_EQ(hash_result(fit(series, options)), hash_result(expected));
}

TEST_P(CheckpointFiles, OtherDataOrOptionsNeitherReadNorModifyIt) {
  const FitOptions options = make_saving_options(Inference::ml, 1000);
  std::ignore = fit(series, interrupt_after(200, options));
  const std::vector<fs::path> saved = list_files();
  FitOptions reseeded = options;
  reseeded.seed = 1;
  EXPECT_EQ(hash_result(fit(series, reseeded)),
            hash_result(fit(series, disable_checkpoint(reseeded))));
  series.y[3] = std::nextafter(series.y[3], 0);
  EXPECT_EQ(hash_result(fit(series, options)),
            hash_result(fit(series, disable_checkpoint(options))));
  EXPECT_THAT(notices, ElementsAre(HasSubstr("afresh"), HasSubstr("afresh")));
  EXPECT_EQ(list_files(), saved);
}

TEST_P(CheckpointFiles, ACorruptSnapshotIsIgnored) {
  const FitOptions options = make_saving_options(Inference::ml, 1000);
  const FitResult expected = fit(series, disable_checkpoint(options));
  // The magic, the version, the size, the digest, the content, and then its end.
  for (const std::streamoff offset : {0, 4, 15, 16, 300, -1}) {
    std::ignore = fit(series, interrupt_after(200, options));
    const fs::path file = list_files().at(0);
    if (offset < 0) {
      fs::resize_file(file, fs::file_size(file) - 1);
    } else {
      std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
      const int byte = stream.seekg(offset).get();
      stream.seekp(offset).put(static_cast<char>(byte ^ 0x10));
    }
    notices.clear();
    EXPECT_EQ(hash_result(fit(series, options)), hash_result(expected));
    EXPECT_THAT(notices, testing::Contains(HasSubstr("damaged"))) << offset;
  }
}

TEST_P(CheckpointFiles, ATruncatedSaveLeavesThePreviousSnapshot) {
  const FitOptions options = make_saving_options(Inference::ml, 1000);
  std::ignore = fit(series, interrupt_after(200, options));
  std::ofstream(list_files().at(0).concat(".new")) << "half a record";
  std::ignore = fit(series, interrupt_after(400, options));
  EXPECT_EQ(hash_result(fit(series, options)),
            hash_result(fit(series, disable_checkpoint(options))));
  EXPECT_THAT(notices, ElementsAre(HasSubstr("resuming"), HasSubstr("resuming")));
}

TEST_P(CheckpointFiles, AnUnwritableDirectoryIsRejectedAtTheStartAndToleratedLater) {
  FitOptions options = make_saving_options(Inference::ml, 1000);
  options = interrupt_after(200, options);
  options.progress = [&, raise = options.progress](const Progress& progress) {
    write("saved", "a file is in the way");
    raise(progress);
  };
  EXPECT_EQ(fit(series, options).ending, Ending::interrupted);
  EXPECT_THAT(notices, ElementsAre(HasSubstr("without further checkpoints")));
  EXPECT_THROW(std::ignore = fit(series, options), InputError);
}

INSTANTIATE_TEST_SUITE_P(Devices, CheckpointFiles, testing::Values(Device::cpu),
                         [](const auto& device) { return std::string(to_string(device.param)); });

}  // namespace
}  // namespace bochner::test
