#pragma once

#include <cstring>

#include "backends/unroll.hpp"
#include "kernels/covariant_derivative/detail/record.hpp"

namespace miniapp::gauge {

/// Each spin has three complex colours.
constexpr int reals_per_spin = 6;

/// One link multiplies every spin, so the host keeps four spins in a SIMD register. Kokkos has no register of
/// four on every processor; the compilers have.
template <class T, bool FourWide>
struct LanesOf {
  using Type = T;
};
template <class T>
struct LanesOf<T, true> {
  typedef T Type __attribute__((vector_size(4 * sizeof(T))));
};

/// A Spinor holds a site's value in registers, for storage type T.
template <class T, int Spins>
struct Spinor {
  using Real = RealOf<T>;
  static constexpr int spins = Spins;
  static constexpr int lanes = on_host ? Spins : 1;
  static constexpr int groups = Spins / lanes;
  static constexpr int size = 3 * groups;
  using Reals = typename LanesOf<Real, lanes == 4>::Type;
  using Words = typename LanesOf<std::uint32_t, lanes == 4>::Type;
  /// In fixed point, the last word is the site's unit: about its largest real over 32767, as a float.
  using Stored =
      std::conditional_t<is_fixed<T>, Record<std::uint32_t, 3 * Spins + 1>, Record<Reals, 2 * size>>;

  Reals re[size] = {}, im[size] = {};  ///< [colour][group of spins]

  KOKKOS_FORCEINLINE_FUNCTION static Spinor from(const Stored& stored, bool negated = false) {
    Spinor spinor;
    MINIAPP_UNROLL
    for (int i = 0; i < size; ++i) {
      if constexpr (is_fixed<T>) {
        Words words;
        __builtin_memcpy(&words, stored.word + i * lanes, sizeof(words));
        const auto unit = Kokkos::bit_cast<float>(stored.word[3 * Spins]);
        Fixed::unpack(words, negated ? -unit : unit, spinor.re[i], spinor.im[i]);
      } else {
        spinor.re[i] = stored.word[2 * i];
        spinor.im[i] = stored.word[2 * i + 1];
      }
    }
    if (!is_fixed<T> && negated) spinor.scale(-1);
    return spinor;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Spinor load(const std::byte* field, std::uint32_t site) {
    return from(Stored::load(field, site));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::byte* field, std::uint32_t site) const {
    Stored stored;
    if constexpr (is_fixed<T>) {
      const float unit = Fixed::unit_for(largest_real());
      constexpr float least_unit = 1e-36F;  // The reciprocal of a much smaller unit would overflow.
      const float per_unit = unit > least_unit ? 1 / unit : 0;
      MINIAPP_UNROLL
      for (int i = 0; i < size; ++i) {
        const Words words = Fixed::pack<Words>(re[i], im[i], per_unit);
        __builtin_memcpy(stored.word + i * lanes, &words, sizeof(words));
      }
      stored.word[3 * Spins] = Kokkos::bit_cast<std::uint32_t>(unit);
    } else {
      MINIAPP_UNROLL
      for (int i = 0; i < size; ++i) {
        stored.word[2 * i] = re[i];
        stored.word[2 * i + 1] = im[i];
      }
    }
    stored.store(field, site);
  }

  KOKKOS_FORCEINLINE_FUNCTION void scale(Real factor) {
    MINIAPP_UNROLL
    for (int i = 0; i < size; ++i) {
      re[i] *= factor;
      im[i] *= factor;
    }
  }

  /// `for_each_real` calls act(number, real) for each real, which `act` may change.
  /// Numbers count [spin][colour][real, imaginary].
  template <class Act>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_real(const Act& act) {
    MINIAPP_UNROLL
    for (int number = 0; number < reals_per_spin * Spins; ++number) {
      const int spin = number / reals_per_spin, colour = number / 2 % 3;
      Reals& reals = (number % 2 == 0 ? re : im)[colour * groups + spin / lanes];
      act(number, reinterpret_cast<Real*>(&reals)[spin % lanes]);
    }
  }

 private:
  /// Magnitudes are compared by their bits, by which a NaN is the largest of all.
  KOKKOS_FORCEINLINE_FUNCTION float largest_real() const {
    constexpr unsigned all_but_sign = 0x7fffffffU;
    Words most = {};
    MINIAPP_UNROLL
    for (int i = 0; i < 2 * size; ++i) {
      const Words bits = Kokkos::bit_cast<Words>(i < size ? re[i] : im[i - size]) & all_but_sign;
      most = bits > most ? bits : most;
    }
    if constexpr (lanes == 1) {
      return Kokkos::bit_cast<float>(most);
    } else {
      return Kokkos::bit_cast<float>(std::max({most[0], most[1], most[2], most[3]}));
    }
  }
};

/// `with_spinor` calls act(Spinor<T, Spins>()).
template <class Act>
constexpr void with_spinor(Storage storage, int spins, const Act& act) {
  with_type(storage, [&](auto type) {
    using T = decltype(type);
    spins == 4 ? act(Spinor<T, 4>()) : act(Spinor<T, 1>());
  });
}

}  // namespace miniapp::gauge
