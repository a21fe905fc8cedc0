#include <vector>

#include "learn/lane_batch.hpp"
#include "learn/lane_envs.hpp"
#include "learn/loop.hpp"
#include "learn/pacer.hpp"
#include "learn/recorder.hpp"
#include "learn/rules/one_step.hpp"

namespace rlfast::RLFAST_LEVEL {
namespace {

constexpr int kWidth = ManyLanes::kWidth;
constexpr std::size_t kMaxLanes = std::max(4 * kWidth, 32);

// More lanes hide more latency, until their tables outgrow the cache, or memory. Below that limit
// the jobs should fill them evenly.
std::size_t count_vectors(const LaneBatch& batch) {
  constexpr std::size_t kCacheBytes = std::size_t{512} << 10;
  constexpr std::size_t kMemoryBytes = std::size_t{512} << 20;
  const std::size_t table = batch.shape.n_states * batch.shape.n_actions * sizeof(double);
  std::size_t most = kMaxLanes * table <= kCacheBytes ? kMaxLanes : 32;
  while (most > kWidth && most * table > kMemoryBytes) most /= 2;
  const std::size_t waves = (batch.share + most - 1) / most;
  return (batch.share + waves * kWidth - 1) / (waves * kWidth);
}

// Several vectors of runs, which take their steps together.
template <class AnyRule>
class Crew {
 public:
  explicit Crew(const LaneBatch& batch) : batch_(batch) {
    const LaneShape& shape = batch.shape;
    const std::size_t vectors = count_vectors(batch);
    const bool is_far = shape.on_model && shape.on_model->is_beyond_cache(vectors * kWidth);
    loops_.reserve(vectors);
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      loops_.emplace_back(*shape.settings, LaneEnv(shape, is_far));
      for (std::size_t lane = vector * kWidth; lane < (vector + 1) * kWidth; ++lane) {
        if (!batch.monitor.proceed()) return;
        take_job(lane);
      }
      drop_idle_vectors();
      if (loops_.size() <= vector) return;
    }
  }

  void run() {
    for (Slice slice; busy_ != 0 && batch_.monitor.proceed(std::exchange(work_, 0)); slice.end()) {
      for (std::uint64_t left = slice.steps(); left > 0 && busy_ != 0;) {
        const std::uint64_t rounds = std::min(left, rounds_to_next_goal());
        left -= rounds;
        for (std::uint64_t round = 0; round < rounds; ++round) play_round();
        for_each_bit(busy_, [&](int lane) { settle(lane); });
        drop_idle_vectors();
      }
    }
  }

 private:
  // With what one stage of a round leaves for the next.
  struct Vectors : Loop<AnyRule, LaneEnv> {
    using Loop<AnyRule, LaneEnv>::Loop;

    Transition<ManyLanes> step{{}, Reals(0.0), Masks(false)};
    Masks ended{false};
  };

  // One lane, as a recorder sees a run.
  struct LaneRun {
    Vectors& loop;
    int place;

    [[nodiscard]] Moment now() const { return loop.now(place); }
    Tally take_tally() { return loop.take_tally(place); }
    TableView q() { return loop.q(place); }
    Health health() { return loop.health(place); }
  };

  RLFAST_INLINE void play_round() {
    const std::span loops(loops_);
    for (Vectors& loop : loops) loop.aim();
    for (Vectors& loop : loops) loop.step = loop.move();
    // One word for all the lanes, so that a round mispredicts one branch and not one per vector.
    std::uint64_t ended = 0;
    for (unsigned first = 0; Vectors& loop : loops) {
      loop.ended = loop.learn(loop.step);
      ended |= bits_of(loop.ended) << std::exchange(first, first + kWidth);
    }
    std::uint64_t due = 0;
    for_each_bit(ended, [&](unsigned lane) {
      Vectors& loop = loops[lane / kWidth];
      loop.restart(lane % kWidth, nullptr);
      due |= bits_of(loop.now(lane % kWidth).episodes == recorders_[lane].goal().episodes) << lane;
    });
    for (Vectors& loop : loops) loop.act();
    for (Vectors& loop : loops) loop.follow(!loop.ended);
    for_each_bit(due, [&](int lane) { settle(lane); });
  }

  [[nodiscard]] std::uint64_t rounds_to_next_goal() const {
    std::uint64_t rounds = kUnlimited;
    for_each_bit(busy_, [&](int lane) {
      const Moment now = loops_[lane / kWidth].now(lane % kWidth);
      rounds = std::min(rounds, recorders_[lane].goal().steps - now.steps);
    });
    return rounds;
  }

  // Records the lane's bin if it is complete, and gives a finished lane the next job.
  [[gnu::noinline]] void settle(unsigned lane) {
    LaneRun run{loops_[lane / kWidth], static_cast<int>(lane % kWidth)};
    Recorder& recorder = recorders_[lane];
    if (!run.now().has_reached(recorder.goal())) return;
    work_ += recorder.record(run);
    if (recorder.is_done()) take_job(lane);
  }

  // A lane with no job goes on, unrecorded, since its neighbours still need the vector.
  [[gnu::noinline]] void take_job(std::size_t lane) {
    Vectors& loop = loops_[lane / kWidth];
    const int place = static_cast<int>(lane % kWidth);
    const std::uint64_t bit = std::uint64_t{1} << lane;
    const auto index = batch_.monitor.proceed() ? batch_.queue.take() : std::nullopt;
    if (index) {
      const Job& job = batch_.jobs[*index];
      loop.env.assign(place, job.seed);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the job was queued for its shape
      loop.begin(place, *LaneShape::of(*job.experiment).value().settings, job.seed);
      recorders_[lane] = Recorder(batch_.records, *index);
      busy_ |= bit;
    } else {
      loop.env.assign(place, std::nullopt);
      if ((busy_ & bit) == 0) loop.begin(place, *batch_.shape.settings, 0);
      busy_ &= ~bit;
    }
  }

  void drop_idle_vectors() {
    while (!loops_.empty() && busy_ >> ((loops_.size() - 1) * kWidth) == 0) loops_.pop_back();
  }

  const LaneBatch& batch_;
  std::vector<Vectors> loops_;
  std::array<Recorder, kMaxLanes> recorders_;
  std::uint64_t busy_ = 0;  // a bit per lane that has a job
  std::uint64_t work_ = 0;
};

template <std::uint64_t kActions>
void run_crew(const LaneBatch& batch) {
  with_one_step_rule<ScannedTable<ManyLanes, kActions>>(
      batch.shape.settings->method, [&]<class AnyRule>() { Crew<AnyRule>(batch).run(); });
}

}  // namespace
}  // namespace rlfast::RLFAST_LEVEL

template <>
void rlfast::run_in_lanes<rlfast::RLFAST_LEVEL::kLevel>(const LaneBatch& batch) {
  using namespace RLFAST_LEVEL;
  if (batch.shape.n_actions <= kBlock) return run_crew<kBlock>(batch);
  run_crew<0>(batch);
}
