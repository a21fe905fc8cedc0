// The fast rollout policy: a softmax over 3x3 shapes, tactics and replies to the last move.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "core/random.hpp"
#include "envs/go/board.hpp"
#include "envs/go/game.hpp"

namespace rlfast::RLFAST_LEVEL::go {

using rlfast::go::Patterns;

// The points that have each tactic. Trained weights depend on this order.
template <class Set>
std::array<Set, Patterns::kTactics> tactics(const Position<Set>& position, int last, int previous) {
  const Set stone = Set::only(last);
  const Set contact = stone.adjacent() & position.board();
  const Set own_stone = Set::only(previous);
  const Set own_in_atari = position.own() & position.in_atari();
  const Set enemy_in_atari = position.enemy() & position.in_atari();

  Set threatened, squeezed;  // beside the last move: chains in atari, and the last two liberties
  position.for_each_chain(contact & position.own(), [&](const auto& chain) {
    const Set liberties = position.liberties(chain);
    threatened |= chain.stones.when(liberties.count() == 1);
    squeezed |= liberties.when(liberties.count() == 2);
  });
  Set rescues;
  position.for_each_chain(threatened.adjacent() & enemy_in_atari,
                          [&](const auto& chain) { rescues |= chain.touching; });
  const Set chased = position.liberties(position.chain_at(last));

  return {
      contact,
      stone.diagonal(),
      contact.adjacent() - stone.diagonal(),  // a one-point jump away
      own_stone.adjacent() | own_stone.diagonal(),
      enemy_in_atari.adjacent(),
      own_in_atari.adjacent(),
      threatened.adjacent(),
      rescues,
      squeezed,
      chased.when(chased.count() == 1),
      chased.when(chased.count() == 2),
      position.just_captured(),
  };
}

// Whether the space that these stones leave when they are captured makes only one eye.
template <class Set>
bool is_killing_shape(const Set& stones) {
  const int count = stones.count();
  if (count != 4 && count != 5) return count < 4;
  const Set pairs = stones & stones.template forward<1>();
  const Set across = pairs & stones.template back<1>();
  const Set down =
      stones & stones.template forward<Set::kStride>() & stones.template back<Set::kStride>();
  const Set square = pairs & pairs.template forward<Set::kStride>();
  const Set pyramid = (across & stones.above_or_below()) | (down & stones.beside());
  return static_cast<bool>(square | (count == 4 ? pyramid : across & down));
}

// A self-atari of 1 stone is of kind 0, of 2 or 3 of kind 1, and of 4 or 5 of kind 2. One that can
// kill nothing would only break a seki, so it is never played.
inline constexpr int kNoSelfAtari = -1;
inline constexpr int kBannedSelfAtari = Patterns::kSelfAtaris;

template <class Set>
int self_atari_kind(const Position<Set>& position, int cell) {
  const auto preview = position.preview(cell);
  if (preview.liberties.count() > 1) return kNoSelfAtari;
  return is_killing_shape(preview.stones) ? preview.stones.count() / 2 : kBannedSelfAtari;
}

// Each point's shape as each player sees it, kept up to date as stones come and go.
//
// A shape is 6561 * place + Σ 3^k * content(k). The eight neighbours k are in reading order, and
// hold 1 for the player's stone and 2 for the enemy's. The place is 3 * row + column, where each
// is 0 on the first line, 2 on the last and 1 between.
template <class Set>
class Shapes {
 public:
  static constexpr int kMargin = 32;
  static constexpr int kPadded = 2 * kMargin + 64 * Set::kWords;

  explicit Shapes(const Game<Set>& game) {
    const auto line = [&](int i) { return (i > 0) + (i == game.size() - 1); };
    game.position().board().for_each([&](int cell) {
      const int place = 3 * line(cell / Set::kStride) + line(cell % Set::kStride);
      codes_[0][kMargin + cell] = codes_[1][kMargin + cell] = 6561 * place;
    });
    for (const int player : {0, 1}) {
      game.position().stones(player).for_each(
          [&](int cell) { change(player, cell, 1, [](int, int, int) {}); });
    }
  }

  [[nodiscard]] int at(int player, int cell) const { return codes_[player][kMargin + cell]; }

  // Adds (sign 1) or removes (-1) a stone, and calls changed(player, cell, shape) around it.
  template <class Changed>
  void change(int owner, int cell, int sign, Changed changed) {
    constexpr int kRow = Set::kStride;
    int digit = sign;
    for (const int step : {-kRow - 1, -kRow, -kRow + 1, -1, 1, kRow - 1, kRow, kRow + 1}) {
      const int seen_from = cell - step;
      changed(owner, seen_from, codes_[owner][kMargin + seen_from] += digit);
      changed(owner ^ 1, seen_from, codes_[owner ^ 1][kMargin + seen_from] += 2 * digit);
      digit *= 3;
    }
  }

 private:
  std::array<std::array<std::uint16_t, kPadded>, 2> codes_{};
};

template <class Set>
class PatternPolicy {
 public:
  PatternPolicy(const Game<Set>& game, const Patterns& patterns)
      : patterns_(patterns), shapes_(game), last_(game.recent(0)), previous_(game.recent(1)) {
    game.position().board().for_each([&](int cell) {
      for (const int player : {0, 1}) reweigh(player, cell, shapes_.at(player, cell));
    });
  }

  // Self-atari is costly to test and only lowers a weight, so it is tested on the drawn move
  // alone. This rejection sampling still draws from the exact softmax.
  int choose(const Position<Set>& position, const Set& candidates, Random& random) {
    weigh(position, candidates);
    Set tested;
    while (true) {
      const int cell = draw(random);
      if (cell == kNoCell || tested.has(cell)) return cell;
      const float factor = self_atari_factor(position, cell);
      if (factor == 1 || random.uniform() < factor) return cell;
      weights_[cell] *= factor;
      tested |= Set::only(cell);
    }
  }

  void notice(const Position<Set>& position, int cell) {
    previous_ = std::exchange(last_, cell);
    if (cell == kNoCell) return;
    const auto changed = [this](int player, int at, int shape) { reweigh(player, at, shape); };
    const int next = position.to_play();
    shapes_.change(next ^ 1, cell, 1, changed);
    position.just_captured().for_each([&](int taken) { shapes_.change(next, taken, -1, changed); });
  }

  // Calls visit(cell, weight) for each candidate.
  template <class Visit>
  void for_each_weight(const Position<Set>& position, Visit visit) {
    const Set candidates = position.candidates();
    weigh(position, candidates);
    candidates.for_each(
        [&](int cell) { visit(cell, weights_[cell] * self_atari_factor(position, cell)); });
  }

 private:
  using Floats = Vector<float>;
  static constexpr int kMargin = Shapes<Set>::kMargin;
  // Sums run down 16 columns at every level, so that a seed gives one game everywhere.
  static constexpr int kColumns = 16;
  static constexpr int kRows = (Set::kCells + kColumns - 1) / kColumns;

  void reweigh(int player, int cell, int shape) {
    shape_weights_[player][kMargin + cell] = patterns_.shape[shape];
  }

  [[nodiscard]] float self_atari_factor(const Position<Set>& position, int cell) const {
    const int kind = self_atari_kind(position, cell);
    if (kind == kNoSelfAtari) return 1;
    return kind == kBannedSelfAtari ? 0 : patterns_.self_atari[kind];
  }

  // Which of the cells from `first` on are in a set.
  static Floats::batch_bool_type lanes(const Set& set, int first) {
    const auto bits = static_cast<std::uint32_t>(set.word(first / 64) >> first % 64);
    if constexpr (kLevel == Level::avx512) {
      return Floats::batch_bool_type::from_mask(bits & 0xFFFF);
    } else {
      using Words = Vector<std::uint32_t>;
      constexpr std::array<std::uint32_t, 8> kBits{1, 2, 4, 8, 16, 32, 64, 128};
      const auto own_bit = Words::load_unaligned(kBits.data());
      return xsimd::batch_bool_cast<float>((Words(bits) & own_bit) == own_bit);
    }
  }

  void weigh(const Position<Set>& position, const Set& candidates) {
    const float* shape_weights = shape_weights_[position.to_play()].data() + kMargin;
#pragma GCC unroll 96
    for (int cell = 0; cell < kRows * kColumns; cell += Floats::size) {
      select(lanes(candidates, cell), Floats::load_aligned(shape_weights + cell), {0})
          .store_aligned(&weights_[cell]);
    }

    // Tactics are local, so most vectors have none.
    const auto sets = tactics(position, last_, previous_);
    Set tactical;
    for (const Set& set : sets) tactical |= set;
    (tactical & candidates).template runs<Floats::size>().for_each([&](int cell) {
      Floats weight = Floats::load_aligned(&weights_[cell]);
      for (int i = 0; i < Patterns::kTactics; ++i) {
        weight *= select(lanes(sets[i], cell), Floats(patterns_.tactic[i]), Floats(1));
      }
      weight.store_aligned(&weights_[cell]);
    });
  }

  // Picks a column by its total and then a row in it. Returns kNoCell if all weights are 0.
  int draw(Random& random) const {
    alignas(64) std::array<float, kColumns> totals;
    for (int column = 0; column < kColumns; column += Floats::size) {
      Floats total(0);
      for (int row = 0; row < kRows; ++row) {
        total += Floats::load_aligned(&weights_[row * kColumns + column]);
      }
      total.store_aligned(&totals[column]);
    }
    const std::uint64_t bits = random.next();
    const int column = pick<kColumns, 1>(totals.data(), bits);
    if (column == kColumns) return kNoCell;
    return pick<kRows, kColumns>(&weights_[column], bits >> 32) * kColumns + column;
  }

  // An index drawn in proportion to its weight, or Count if there is none.
  template <int Count, int Stride>
  static int pick(const float* weights, std::uint32_t bits) {
    std::array<float, Count> sums;
    float sum = 0;
    for (int i = 0; i < Count; ++i) sums[i] = sum += weights[std::ptrdiff_t{i} * Stride];
    const float threshold = sum * (static_cast<float>(bits >> 10) * 0x1p-22F);
    int index = 0;
    for (const float partial : sums) index += partial <= threshold;
    return index;
  }

  const Patterns& patterns_;
  Shapes<Set> shapes_;
  int last_, previous_;
  alignas(64) std::array<std::array<float, Shapes<Set>::kPadded>, 2> shape_weights_{};
  alignas(64) std::array<float, std::size_t{kRows} * kColumns> weights_;
};

}  // namespace rlfast::RLFAST_LEVEL::go
