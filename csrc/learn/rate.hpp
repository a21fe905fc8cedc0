// The current value of a schedule in each lane. The lanes share its clock and its omega.
#pragma once

#include "core/gather.hpp"
#include "core/snapshot.hpp"
#include "learn/schedule.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Lanes>
class Rate {
 public:
  using Real = Lanes::Real;
  using Word = Lanes::Word;

  explicit Rate(const Schedule& shape)
      : clock_(shape.clock), powers_(shape.powers ? shape.powers->data() : nullptr) {}

  void begin(int lane, const Schedule& schedule) {
    set_lane(value_, lane, schedule.start);
    set_lane(factor_, lane, schedule.factor);
    set_lane(increment_, lane, schedule.increment);
    set_lane(low_, lane, std::min(schedule.start, schedule.end));
    set_lane(high_, lane, std::max(schedule.start, schedule.end));
  }

  [[nodiscard]] bool counts_visits() const { return clock_ == Clock::visits; }
  [[nodiscard]] RLFAST_INLINE Real value() const { return value_; }

  // The value on a visit's own clock; the count is at least 1.
  [[nodiscard]] RLFAST_INLINE Real at_visit(const Real& count) const {
    if (powers_ == nullptr) return value_ / count;
    return value_ *
           gather(powers_, (word_of(count) >> PowerTable::kShift) - Word(PowerTable::kFirst));
  }

  RLFAST_INLINE void end_step() {
    if (clock_ == Clock::steps) value_ = tick([](const Real& field) { return field; });
  }

  RLFAST_INLINE void end_episode(int lane) {
    if (clock_ != Clock::episodes) [[likely]] {
      return;
    }
    set_lane(value_, lane, tick([lane](const Real& field) { return lane_of(field, lane); }));
  }

  void persist(Snapshot& snapshot, const char* name) { snapshot.value(name, value_); }

 private:
  template <class Read>
  RLFAST_INLINE auto tick(Read read) const {
    return smaller(larger(read(value_) * read(factor_) + read(increment_), read(low_)),
                   read(high_));
  }

  Real value_{0.0}, factor_{1.0}, increment_{0.0}, low_{0.0}, high_{0.0};
  Clock clock_;
  const double* powers_;
};

}  // namespace rlfast::RLFAST_LEVEL
