#include "learn/sweep.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "core/threads.hpp"
#include "learn/lane_batch.hpp"
#include "learn/pacer.hpp"
#include "learn/recorder.hpp"

namespace rlfast {
namespace {

// A thread with fewer jobs than this is faster taking them one by one.
constexpr std::size_t kFewestForLanes = 7;

struct Group {
  std::optional<LaneShape> shape;  // none for the jobs that run on their own
  std::vector<std::size_t> places;
};

// The first group holds the jobs that run on their own.
std::vector<Group> group_jobs(std::span<const Job> jobs, std::size_t threads) {
  std::vector<Group> groups(1);
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const std::optional<LaneShape> shape = LaneShape::of(*jobs[place].experiment);
    auto group = groups.begin();
    if (shape) {
      group = std::find_if(groups.begin(), groups.end(), [&](const Group& other) {
        return other.shape && shape->can_share_lanes(*other.shape);
      });
      if (group == groups.end()) group = groups.insert(group, {shape, {}});
    }
    group->places.push_back(place);
  }
  for (Group& group : std::span(groups).subspan(1)) {
    if (group.places.size() >= kFewestForLanes * threads) continue;
    groups[0].places.insert(groups[0].places.end(), group.places.begin(), group.places.end());
    group.places.clear();
  }
  return groups;
}

void run_one_by_one(std::span<const Job> jobs, JobQueue& queue, const Records& records,
                    Monitor& monitor) {
  Pacer pacer(monitor, records.by_steps);
  for (auto place = queue.take(); place && monitor.proceed(); place = queue.take()) {
    const std::unique_ptr<Run> run = jobs[*place].experiment->start(jobs[*place].seed);
    for (Recorder recorder(records, *place); !recorder.is_done();) {
      if (monitor.stopped() || !pacer.advance(*run, recorder.goal(), nullptr)) return;
      recorder.record(*run);
    }
  }
}

void check(std::size_t jobs, const Records& records) {
  const auto& edges = records.edges;
  require(!edges.empty() && edges.front() > 0 && edges.back() < kUnlimited &&
              std::ranges::adjacent_find(edges, std::greater_equal{}) == edges.end(),
          "the edges of the bins must rise");
  const std::size_t bins = jobs * edges.size();
  require(records.returns.size() == bins && records.lengths.size() == bins &&
              (records.errors.empty() || records.errors.size() == bins) &&
              (records.values.empty() || records.values.size() == bins) &&
              records.steps.size() == jobs && records.has_diverged.size() == jobs,
          "the records do not fit the jobs");
}

}  // namespace

void sweep(std::span<const Job> jobs, const Records& records, int threads, Monitor& monitor) {
  require(threads > 0, "a sweep needs a thread");
  check(jobs.size(), records);
  for (const Group& group : group_jobs(jobs, threads)) {
    const std::size_t used = std::min<std::size_t>(threads, group.places.size());
    if (used == 0) continue;
    JobQueue queue(group.places);
    run_on_threads(static_cast<int>(used), monitor, [&](int) {
      if (!group.shape) return run_one_by_one(jobs, queue, records, monitor);
      const std::size_t share = (group.places.size() + used - 1) / used;
      const LaneBatch batch{*group.shape, jobs, queue, share, records, monitor};
      dispatch([&]<Level kLevel>() { run_in_lanes<kLevel>(batch); });
    });
  }
}

}  // namespace rlfast
