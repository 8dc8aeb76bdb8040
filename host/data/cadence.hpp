// Where a series usually has its points, and so where it goes on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bochner/axis.hpp"

namespace bochner {

/// Slots at the same offsets in every cycle, in whole ticks of some ruler.
struct Timetable {
  enum class Ruler {
    /// Steps of the grid under plain numbers.
    grid,
    /// The calendar's months or working days.
    units,
    /// Microseconds on the calendar's clock.
    clock,
    /// Likewise, but with the days before each change of summer time moved to the latest hours.
    opening_hours,
    /// As `clock`, but every month has 31 days, and its last day is the 31st.
    padded_months,
  };

  Ruler ruler;
  std::int64_t cycle;
  /// Ascending, from 0 and below `cycle`. There is at least one.
  std::vector<std::int64_t> offsets;

  [[nodiscard]] std::int64_t slot(std::int64_t number) const;
  /// The number of the nearest slot; of two, the earlier.
  [[nodiscard]] std::int64_t nearest(std::int64_t tick) const;
};

class Cadence {
 public:
  /// x must be sorted and not empty, and outlive this.
  Cadence(const std::optional<Calendar>& calendar, const std::vector<double>& x);

  /// The usual distance from one x to the next.
  [[nodiscard]] double step() const { return step_; }
  /// For people to read, like "7 days".
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] std::vector<double> ahead(std::size_t count) const;
  /// Throws InputError if x keeps no timetable, or misses more than `Axis::max_horizon` slots.
  [[nodiscard]] std::vector<double> missing() const;

 private:
  using Ruler = Timetable::Ruler;
  using Ticks = std::vector<std::int64_t>;

  void find_even_steps();
  void find_opening_times();
  void find_clock_changes();
  /// What Ruler::opening_hours adds to the clock.
  [[nodiscard]] std::int64_t shift_at(std::size_t row) const;

  [[nodiscard]] std::int64_t tick_of(Ruler ruler, std::size_t row) const;
  /// Of the rows from `first` on, each once.
  [[nodiscard]] Ticks ticks_from(Ruler ruler, std::size_t first) const;
  /// Numbers are measured from a row nearby, which keeps their rounding small.
  [[nodiscard]] double x_at(Ruler ruler, std::int64_t tick, std::size_t row) const;

  std::optional<Calendar> calendar_;
  const std::vector<double>* x_;
  /// The step of the grid under x, or 0.
  double grid_step_ = 0;
  double step_ = 0;
  std::optional<Timetable> timetable_;
  /// By the first row after each change, the shift of the rows before it.
  std::map<std::size_t, std::int64_t> shifts_;
};

}  // namespace bochner
