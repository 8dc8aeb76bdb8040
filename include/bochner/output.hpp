#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/api.h"
#include "bochner/axis.hpp"
#include "bochner/model.hpp"

namespace BOCHNER_API bochner {

/// Receives consecutive parts of a text.
using WriteText = std::function<void(std::string_view)>;

/// The content of forecast.csv, for a forecast made at `at.x`.
[[nodiscard]] std::string to_csv(const Points& at, const Forecast& forecast);
/// Columns x, path_1, path_2 and so on.
[[nodiscard]] std::string to_csv(const Points& at, const Paths& paths);
/// Columns x, part, period and value, with a row for each part at each x.
[[nodiscard]] std::string to_csv(const Points& at, const Decomposition& parts);
/// The content of curves.csv: a row for each curve at each x.
[[nodiscard]] std::string to_csv(const Points& at, const std::vector<Curve>& curves);
/// The content of spectrum.csv.
[[nodiscard]] std::string to_csv(const Spectrum& spectrum);

/// Appends one of the tables above to those of other series, under one header and with a first
/// column `group`. A name that a spreadsheet would take for a formula gains a leading apostrophe.
void append_group(std::string& all, std::string_view group, std::string_view csv);

/// Throws InputError unless the file could be written now, its missing directories included. Leaves
/// nothing behind.
void check_writable(const std::filesystem::path& path);

class Staging;

/// Files that replace their old versions all at once, when all are safely on disk. After a fault or
/// a kill at any moment, a directory shows every old file or every new one. That holds for the
/// first file's directory with those inside it; a file elsewhere starts a second such set.
class StagedFiles {
 public:
  StagedFiles();
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  /// Removes whatever has not been committed.
  ~StagedFiles();

  /// Writes the content to a hidden location near `path`, creating directories. Throws Error.
  void add(const std::filesystem::path& path, std::string_view content);
  /// As `add`, but appends to the content that is already staged for `path`, if any.
  void append(const std::filesystem::path& path, std::string_view content);
  /// Throws Error.
  void commit();

 private:
  void write(const std::filesystem::path& path, std::string_view content, bool is_append);

  std::vector<std::unique_ptr<Staging>> stages_;
};

}  // namespace BOCHNER_API bochner
