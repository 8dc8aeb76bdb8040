// The text that the commands print for people to read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bochner/pipeline.hpp"

namespace bochner::cli {

std::string format_fits(const std::vector<Grouped<Fitted>>& fits, bool is_grouped);
std::string format_backtests(const Dataset& dataset,
                             const std::vector<Grouped<Backtest>>& backtests, double level);

/// A row that lists the input lines without data, or nothing if there are none.
std::string format_skipped_lines(const ReadNotes& notes);

/// One line: a heading in the first column, then the content.
std::string format_row(std::string_view heading, std::string_view content);

}  // namespace bochner::cli
