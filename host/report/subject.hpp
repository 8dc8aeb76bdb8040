// What the figures of one series are drawn from. The dear parts are computed once, when first
// needed.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bochner/report.hpp"
#include "forecast/member_decomposition.hpp"
#include "report/chart.hpp"

namespace bochner::report {

/// A cycle's periods: the fundamental, then any harmonics.
using Family = std::vector<double>;

/// Heaviest first. A component that is a harmonic of a cycle of some weight belongs to that cycle.
std::vector<Family> families_of(std::span<const Component> components, double span);

class Subject {
 public:
  /// Both must outlive it.
  Subject(const Model& subject, const ReportOptions& shown);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  const Model& model;
  const ReportOptions& options;
  const Series& data;
  const Axis& axis;
  const std::vector<Component> components;
  /// The data's extent in x, or 1 if they have none, and their `spacing`.
  const double span, step;
  const std::vector<Family> families;
  /// Printable, and never empty.
  const std::string x_name, y_name;

  [[nodiscard]] bool is_log() const { return model.ensemble().transform == Transform::log; }
  /// From what the members see back to y.
  [[nodiscard]] double untransformed(double value) const;
  /// The name of what the members see.
  [[nodiscard]] std::string seen_name() const { return is_log() ? "log " + y_name : y_name; }
  /// Says so if the figure shows one member of several.
  [[nodiscard]] std::string member_note() const;

  /// An x for people to read.
  [[nodiscard]] std::string label(double x) const;
  /// Spans the data.
  [[nodiscard]] Scale x_scale() const;
  /// The highest frequency that the data or the model's periods call for.
  [[nodiscard]] double top_frequency() const;
  /// The shortest period within these cycles, whose components may hold harmonics.
  [[nodiscard]] double shortest_period(std::span<const double> periods) const;
  /// What frequencies count cycles in, and a phrase such as "cycles per year".
  [[nodiscard]] Unit frequency_unit() const { return unit_within(axis, 40 / top_frequency()); }
  [[nodiscard]] std::string frequency_phrase() const;
  /// Whether points this far apart follow the leading cycle closely enough to be joined by a line.
  [[nodiscard]] bool can_join(double distance) const;
  /// The rows of `seen` or of `data` as dots, with error bars if there are errors.
  [[nodiscard]] static Mark dots(std::string name, Ink ink, Series rows);

  /// The data as the members see them.
  const Series& seen();
  /// The best member's posterior: anywhere, at the data's rows, and in parts. These throw as
  /// Model::predict.
  Posterior posterior(Inputs at);
  const Posterior& fitted();
  const MemberDecomposition& parts();
  /// The best member's trend at the data's rows, and what its regressors add there.
  const std::vector<double>& trend();
  const std::vector<double>& effect();

 private:
  std::optional<Series> logged_;
  std::optional<Posterior> fitted_;
  std::optional<MemberDecomposition> parts_;
  std::vector<double> trend_, effect_;
};

}  // namespace bochner::report
