#pragma once

// A record is what a field stores for one site. This file says how it lies in memory.

#include "kernels/covariant_derivative/detail/sites.hpp"

namespace miniapp::gauge {

/// Fixed is the storage type of 16-bit fixed point. A word holds two numbers, each offset by 2^15.
struct Fixed {
  static constexpr float largest = 32767;
  static constexpr unsigned number_bits = 16;
  static constexpr unsigned number_mask = 0xffffU;
  /// A float with these upper bits has a unit in its last place, so that no conversion instruction is needed.
  static constexpr std::uint32_t upper_bits = 0x4b000000;
  static constexpr float offset = 0x1p23F + 0x1p15F;

  /// A link's elements lie in [-1, 1].
  static constexpr float link_unit = 0x1.0004p-15F;

  /// The result is the unit for numbers up to a magnitude. It has 15 significant bits, so its product with
  /// `offset` is exact.
  KOKKOS_FORCEINLINE_FUNCTION static float unit_for(float magnitude) {
    constexpr unsigned dropped_bits = 0x1ffU;
    constexpr float headroom = 0x1p-13F;  // It makes up for rounding down when those bits are dropped.
    return Kokkos::bit_cast<float>(Kokkos::bit_cast<std::uint32_t>(magnitude * ((1 + headroom) / largest)) &
                                   ~dropped_bits);
  }

  template <class Floats, class Words>
  KOKKOS_FORCEINLINE_FUNCTION static void unpack(const Words& word, float unit, Floats& low, Floats& high) {
    low = Kokkos::bit_cast<Floats>((word & number_mask) | upper_bits);
    high = Kokkos::bit_cast<Floats>((word >> number_bits) | upper_bits);
    if constexpr (on_host) {
      low = (low - offset) * unit;
      high = (high - offset) * unit;
    } else {  // A device gets the same numbers in one instruction each.
      low = Kokkos::fma(low, unit, -offset * unit);
      high = Kokkos::fma(high, unit, -offset * unit);
    }
  }

  /// `pack` rounds to the nearest. The products with `per_unit` must not exceed `largest`.
  template <class Words, class Floats>
  KOKKOS_FORCEINLINE_FUNCTION static Words pack(const Floats& low, const Floats& high, float per_unit) {
    return (Kokkos::bit_cast<Words>(low * per_unit + offset) & number_mask) |
           (Kokkos::bit_cast<Words>(high * per_unit + offset) << number_bits);
  }
};

template <class T>
constexpr bool is_fixed = std::is_same_v<T, Fixed>;

/// Arithmetic on a storage type is done in this type.
template <class T>
using RealOf = std::conditional_t<is_fixed<T>, float, T>;

/// `with_type` calls act(T()) with the storage type.
template <class Act>
constexpr void with_type(Storage storage, const Act& act) {
  if (storage == Storage::float64) return act(double());
  if (storage == Storage::float32) return act(float());
  act(Fixed());
}

/// A tile holds its sites' first pieces, then their second pieces, and so on. On the host a piece is a word.
/// On a device a record is cut into pieces of 16 bytes, and whatever smaller ones remain.
template <class Word, int Count, int Tile = tile>
struct Record {
  Word word[Count];

  KOKKOS_FORCEINLINE_FUNCTION static Record load(const std::byte* field, std::uint32_t site) {
    Record record;
    record.template move<0>(field + tile_offset(site), site % Tile);
    return record;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::byte* field, std::uint32_t site) {
    move<0>(field + tile_offset(site), site % Tile);
  }

 private:
  template <int Words>
  struct alignas(on_host ? alignof(Word) : Words * sizeof(Word)) Piece {
    Word word[Words];
  };

  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t tile_offset(std::uint32_t site) {
    return std::uint64_t{site / Tile} * (Tile * sizeof(Record));
  }

  /// `move` loads if the bytes are constant, and otherwise stores.
  template <int First, class Byte>
  KOKKOS_FORCEINLINE_FUNCTION void move(Byte* tile_start, std::uint32_t lane) {
    constexpr int left = (Count - First) * sizeof(Word);
    constexpr int widest = 16;  // A device loads at most this many bytes in one instruction.
    constexpr int words =
        on_host ? 1
                : (left >= widest ? widest : (left >= widest / 2 ? widest / 2 : widest / 4)) / sizeof(Word);
    Byte* const place = tile_start + (First * Tile + lane * words) * sizeof(Word);
    if constexpr (std::is_const_v<Byte>) {
      const Piece<words> piece = *reinterpret_cast<const Piece<words>*>(place);
      for (int i = 0; i < words; ++i) word[First + i] = piece.word[i];
    } else {
      Piece<words> piece;
      for (int i = 0; i < words; ++i) piece.word[i] = word[First + i];
      *reinterpret_cast<Piece<words>*>(place) = piece;
    }
    if constexpr (First + words < Count) move<First + words>(tile_start, lane);
  }
};

}  // namespace miniapp::gauge
