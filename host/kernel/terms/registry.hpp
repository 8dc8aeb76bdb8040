#pragma once

#include "kernel/terms/generalised_mixture.hpp"
#include "kernel/terms/harmonics.hpp"
#include "kernel/terms/linear.hpp"
#include "kernel/terms/polynomial.hpp"
#include "kernel/terms/radial.hpp"
#include "kernel/terms/spectral_mixture.hpp"

namespace bochner {

template <class... Terms>
struct TermList {
  static constexpr int size = sizeof...(Terms);

  /// Calls visitor(T{}) for the term T at index `kind`.
  template <class Visitor>
  BOCHNER_HD static void visit(int kind, Visitor visitor) {
    int index = 0;
    ((kind == index++ ? visitor(Terms{}) : void()), ...);
  }
};

using AllTerms = TermList<SpectralMixture, GeneralisedMixture, Harmonics, Polynomial, Linear, Rbf,
                          Matern12, Matern32, Matern52>;

}  // namespace bochner
