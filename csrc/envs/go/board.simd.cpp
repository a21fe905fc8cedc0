#include "envs/go/patterns.hpp"
#include "envs/go/planes.hpp"
#include "envs/go/rollout.hpp"
#include "envs/go/sized_board.hpp"

namespace rlfast::RLFAST_LEVEL::go {

template <class Set>
std::unique_ptr<Board> SizedBoard<Set>::clone() const {
  return std::make_unique<SizedBoard>(game_);
}

template <class Set>
std::vector<int> SizedBoard<Set>::legal_moves() const {
  std::vector<int> moves;
  game_.legal_moves(moves);
  return moves;
}

template <class Set>
Verdict SizedBoard<Set>::try_move(int move) {
  require(move >= 0 && move <= game_.pass_move(), "the move is off the board");
  require(!game_.is_over(), "the game is over");
  const Verdict verdict = game_.judge(move);
  if (verdict == Verdict::legal) game_.play(move);
  return verdict;
}

template <class Set>
template <class Number>
void SizedBoard<Set>::add_colours(const Set& black, const Set& white,
                                  std::span<Number> sums) const {
  black.for_each([&](int cell) { ++sums[game_.move_of(cell)]; });
  white.for_each([&](int cell) { --sums[game_.move_of(cell)]; });
}

template <class Set>
void SizedBoard<Set>::write_stones(std::span<std::int8_t> colours) const {
  std::ranges::fill(colours, 0);
  add_colours(game_.position().stones(0), game_.position().stones(1), colours);
}

template <class Set>
void SizedBoard<Set>::write_areas(std::span<std::int8_t> colours) const {
  std::ranges::fill(colours, 0);
  const auto [black, white] = game_.position().areas();
  add_colours(black, white, colours);
}

template <class Set>
void SizedBoard<Set>::write_planes(std::span<std::uint32_t> words) const {
  go::write_planes(game_, words);
}

template <class Set>
void SizedBoard<Set>::write_patterns(std::span<std::int32_t> shapes,
                                     std::span<std::uint16_t> traits) const {
  std::ranges::fill(shapes, -1);
  std::ranges::fill(traits, 0);
  const Position<Set>& position = game_.position();
  const Shapes all_shapes(game_);
  const auto sets = tactics(position, game_.recent(0), game_.recent(1));
  position.candidates().for_each([&](int cell) {
    const int kind = self_atari_kind(position, cell);
    if (kind == kBannedSelfAtari) return;
    const int move = game_.move_of(cell);
    shapes[move] = all_shapes.at(position.to_play(), cell);
    for (int i = 0; i < Patterns::kTactics; ++i) traits[move] |= sets[i].has(cell) << i;
    if (kind != kNoSelfAtari) traits[move] |= 1 << (Patterns::kTactics + kind);
  });
}

template <class Set>
int SizedBoard<Set>::roll_out(const Patterns* patterns, Random& random,
                              std::span<std::int64_t> ownership) const {
  const auto [black, white] = go::roll_out(game_, patterns, random);
  if (!ownership.empty()) add_colours(black, white, ownership);
  return black.count() - white.count();
}

template class SizedBoard<SmallPoints>;
template class SizedBoard<LargePoints>;

}  // namespace rlfast::RLFAST_LEVEL::go

namespace rlfast::go {

template <>
std::unique_ptr<Board> make_board<RLFAST_LEVEL::kLevel>(int size, std::span<const int> black,
                                                        std::span<const int> white, int to_play) {
  using namespace RLFAST_LEVEL::go;
  require(size >= kMinSize && size <= kMaxSize, "the board's size is out of range");
  if (size <= SmallPoints::kMaxSize) {
    return std::make_unique<SizedBoard<SmallPoints>>(
        RLFAST_LEVEL::go::Game<SmallPoints>(size, black, white, to_play));
  }
  return std::make_unique<SizedBoard<LargePoints>>(
      RLFAST_LEVEL::go::Game<LargePoints>(size, black, white, to_play));
}

}  // namespace rlfast::go
