#include "report/subject.hpp"

#include <algorithm>
#include <cmath>

#include "bochner/error.hpp"
#include "data/rows.hpp"
#include "data/transform.hpp"
#include "report/text.hpp"

namespace bochner::report {
namespace {

double span_of(const Series& data) {
  return data.x.back() > data.x.front() ? data.x.back() - data.x.front() : 1;
}

/// The rows between which a curve that is smooth over `distance` can be drawn straight.
std::vector<std::size_t> knots_of(const std::vector<double>& x, double distance) {
  std::vector<std::size_t> knots = {0};
  for (std::size_t i = 1; i < x.size(); ++i) {
    if (i + 1 == x.size() || x[i + 1] - x[knots.back()] > distance) {
      knots.push_back(i);
    }
  }
  return knots;
}

}  // namespace

std::vector<Family> families_of(std::span<const Component> components, double span) {
  const auto is_harmonic = [&](const Component& high, const Component& low, double most) {
    const double multiple = std::rint(high.frequency / low.frequency);
    return multiple <= most && std::abs(high.frequency - multiple * low.frequency) * span < 0.3;
  };
  std::vector<Component> left(components.begin(), components.end());
  std::erase_if(left, [](const Component& component) { return !component.period; });
  std::vector<Family> families;
  while (!left.empty()) {
    Component base = left[0];
    for (const Component& other : left) {
      if (other.frequency < base.frequency && other.weight > 0.05 * left[0].weight &&
          is_harmonic(left[0], other, 6)) {
        base = other;
      }
    }
    std::vector<Component> members = {base};
    std::erase_if(left, [&](const Component& component) {
      const bool belongs = is_harmonic(component, base, 24);
      if (belongs) {
        members.push_back(component);
      }
      return belongs;
    });
    families.push_back(get_distinct_periods(members));
  }
  return families;
}

Subject::Subject(const Model& subject, const ReportOptions& shown)
    : model(subject),
      options(shown),
      data(subject.data()),
      axis(subject.axis()),
      components(subject.components()),
      span(span_of(data)),
      step(spacing(data.x)),
      families(families_of(components, span)),
      x_name(axis.name.empty() ? "x" : printable(axis.name)),
      y_name(shown.y_name.empty() ? "y" : printable(shown.y_name)) {
  options.predict.check();
  if (const auto& forecast = options.forecast) {
    for (const std::vector<double>* column :
         {&forecast->mean, &forecast->lower, &forecast->upper}) {
      if (column->size() != options.at.size()) {
        throw InputError("the forecast was not made at these points");
      }
    }
  }
}

double Subject::untransformed(double value) const { return is_log() ? std::exp(value) : value; }

std::string Subject::member_note() const {
  return model.ensemble().members.size() > 1 ? " This is the ensemble's best member." : "";
}

std::string Subject::label(double x) const {
  // Enough digits to tell neighbouring points apart.
  const int digits = std::clamp(3 + static_cast<int>(std::log10(1 + std::abs(x) / step)), 4, 17);
  return axis.calendar ? axis.format(x) : rounded(x, digits);
}

Scale Subject::x_scale() const {
  return {.title = x_name, .low = data.x.front(), .high = data.x.back(), .axis = &axis};
}

double Subject::top_frequency() const {
  // Uneven data can show periods far shorter than their spacing.
  const double nyquist = 0.5 / step;
  double top = nyquist;
  for (const double period : get_distinct_periods(components)) {
    top = std::max(top, period * nyquist < 0.99 ? 1.2 / shortest_period({&period, 1}) : 1 / period);
  }
  return top;
}

double Subject::shortest_period(std::span<const double> periods) const {
  double shortest = HUGE_VAL;
  for (const Component& component : components) {
    if (component.period && std::ranges::contains(periods, *component.period)) {
      const auto harmonics = std::max<std::size_t>(component.harmonics.size(), 1);
      shortest =
          std::min(shortest, component.sweep ? 1 / component.sweep->highest
                                             : *component.period / static_cast<double>(harmonics));
    }
  }
  return shortest;
}

std::string Subject::frequency_phrase() const {
  return "cycles per " + (axis.calendar ? frequency_unit().name : "unit of " + x_name);
}

bool Subject::can_join(double distance) const {
  return families.empty() || families[0][0] > 3.5 * distance;
}

Mark Subject::dots(std::string name, Ink ink, Series rows) {
  Mark mark{std::move(name), Mark::Shape::dots, ink, std::move(rows.x), std::move(rows.y)};
  for (std::size_t i = 0; i < rows.yerr.size(); ++i) {
    mark.lower.push_back(mark.y[i] - rows.yerr[i]);
    mark.upper.push_back(mark.y[i] + rows.yerr[i]);
  }
  return mark;
}

const Series& Subject::seen() {
  if (!is_log()) {
    return data;
  }
  return logged_ ? *logged_ : logged_.emplace(apply_transform(data, Transform::log));
}

Posterior Subject::posterior(Inputs at) {
  Likelihood likelihood(seen(), model.parameters().kernel, options.predict.compute);
  return likelihood.posterior(model.parameters().values, at);
}

const Posterior& Subject::fitted() { return fitted_ ? *fitted_ : fitted_.emplace(posterior(data)); }

const MemberDecomposition& Subject::parts() {
  return parts_ ? *parts_
                : parts_.emplace(seen(), model.parameters(), fitted(),
                                 get_distinct_periods(components), options.predict.compute.threads);
}

const std::vector<double>& Subject::trend() {
  if (!trend_.empty()) {
    return trend_;
  }
  // The trend is smooth over a tenth of the span, so this errs by millionths of its size.
  const std::vector<std::size_t> knots = knots_of(data.x, span / 2000);
  Series rows;
  for (const std::size_t row : knots) {
    append_row(rows, data, row);
  }
  const std::vector<double>& at = rows.x;
  const std::vector<double> values = parts().compute_trend(rows);
  trend_.assign(data.x.size(), values[0]);
  for (std::size_t k = 1; k < knots.size(); ++k) {
    const double slope = at[k] > at[k - 1] ? (values[k] - values[k - 1]) / (at[k] - at[k - 1]) : 0;
    for (std::size_t i = knots[k - 1] + 1; i <= knots[k]; ++i) {
      trend_[i] = values[k] - slope * (at[k] - data.x[i]);
    }
  }
  return trend_;
}

const std::vector<double>& Subject::effect() {
  if (effect_.empty()) {
    effect_ = data.regressors.empty() ? std::vector<double>(data.x.size())
                                      : parts().compute_regressor_part(data);
  }
  return effect_;
}

}  // namespace bochner::report
