// The n-step rules, at a cost per step that does not grow with n.
//
// Each step links the return G of its pair to the next one's, G', by an affine map:
//   SARSA and Expected SARSA   G = r + gamma G'
//   the off-policy rules       G = r + gamma (V(s') + c (G' - Q(s',a')))
// V is the target policy's value. For Q-learning (tree backup) c is 1 after a greedy action and
// otherwise 0. For off-policy SARSA it is the importance ratio (Sutton and Barto's equation 7.14).
// An n-step return is then the composition of n links, applied to the newest estimate.
#pragma once

#include <vector>

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

struct Link {
  double offset = 0, factor = 1;

  double operator()(double next_return) const { return offset + factor * next_return; }
  [[nodiscard]] Link then(Link later) const {
    return {(*this)(later.offset), factor * later.factor};
  }
};

// The steps that await their update: a queue in two parts, which yields the composition of all
// its links in amortised constant time, and without subtracting or dividing.
class PendingSteps {
 public:
  struct Step {
    std::uint64_t state, action;
    double step_size;
    Link link;  // in the older part, composed with all the later links of that part
  };

  [[nodiscard]] std::uint64_t size() const { return place_.end - place_.oldest; }

  RLFAST_INLINE void push(const Step& step) {
    if (size() == ring_.size()) [[unlikely]] {
      grow();
    }
    at(place_.end++) = step;
    place_.newer_links = place_.newer_links.then(step.link);
  }

  // Removes the oldest step, and calls use(step, its return given the newest estimate).
  template <class Use>
  RLFAST_INLINE void pop(double estimate, Use&& use) {
    if (place_.oldest == place_.newer) {
      Link later = at(place_.end - 1).link;
      for (std::uint64_t index = place_.end - 1; index-- > place_.oldest;) {
        later = at(index).link = at(index).link.then(later);
      }
      place_.newer = place_.end;
      place_.newer_links = {};
    }
    const Step& step = at(place_.oldest++);
    use(step, step.link(place_.newer_links(estimate)));
  }

  template <class Learner>
  void persist(Snapshot& snapshot, const Learner& agent) {
    snapshot.list("pending", ring_);
    snapshot.value("pending_place", place_);
    const auto is_known = [&](const Step& step) { return agent.has_pair(step.state, step.action); };
    snapshot.check(std::has_single_bit(ring_.size()) && place_.oldest <= place_.newer &&
                       place_.newer <= place_.end && size() <= ring_.size() &&
                       std::ranges::all_of(ring_, is_known),
                   "pending");
    mask_ = ring_.size() - 1;
  }

 private:
  Step& at(std::uint64_t index) { return ring_[index & mask_]; }

  // Doubling the contents leaves every index on its own step.
  [[gnu::noinline]] void grow() {
    const std::size_t size = ring_.size();
    ring_.resize(2 * size);
    std::copy_n(ring_.begin(), size, ring_.begin() + static_cast<std::ptrdiff_t>(size));
    mask_ = 2 * size - 1;
  }

  std::vector<Step> ring_{1};
  std::uint64_t mask_ = 0;
  struct {
    std::uint64_t oldest = 0, newer = 0, end = 0;
    Link newer_links;
  } place_;
};

class NStep : public Rule<CachedTable> {
 public:
  static constexpr bool kNeedsNextAction = true;

  NStep(const Settings& settings, const Learner& agent)
      : Rule(settings, agent),
        n_(settings.n),
        method_(settings.method),
        target_policy_(settings.target_policy) {}

  RLFAST_INLINE void observe(Learner& agent, std::uint64_t state, std::uint64_t action,
                             const Transition<OneLane>& step) {
    latest_ = {state, action, agent.step_size(state, action), {step.reward, agent.gamma}};
    if (!step.terminated) return;
    estimate_ = 0;
    pending_.push(latest_);
  }

  RLFAST_INLINE void follow(Learner& agent, bool /*where*/, std::uint64_t state,
                            std::uint64_t action) {
    estimate_ = agent.table.get(state, action);
    if (method_ == Method::q_learning) {
      const double best = agent.table.best(state);
      correct(best, estimate_ == best ? 1 : 0);
    } else if (method_ == Method::expected_sarsa) {
      estimate_ = agent.explorer.expected(agent.table, state);
    } else if (method_ == Method::off_policy_sarsa) {
      weigh_importance(agent, state, action);
    }
    pending_.push(latest_);
    if (pending_.size() >= n_) update_oldest(agent);
  }

  void end_episode(Learner& agent, int /*lane*/) {
    while (pending_.size() > 0) update_oldest(agent);
  }

  void persist(Snapshot& snapshot, const Learner& agent) {
    pending_.persist(snapshot, agent);
    snapshot.value("estimate", estimate_);
  }

 private:
  RLFAST_INLINE void correct(double target_value, double weight) {
    latest_.link = latest_.link.then({target_value - weight * estimate_, weight});
  }

  RLFAST_INLINE void weigh_importance(Learner& agent, std::uint64_t state, std::uint64_t action) {
    const Row row = agent.table.row(state);
    double value = 0;
    double probability = 0;
    if (target_policy_.empty()) {
      value = agent.table.best(state);
      if (estimate_ == value)
        probability = 1 / static_cast<double>(agent.table.count_greedy(state));
    } else {
      const double* policy = &target_policy_.at(agent.table.cell(state, 0));
      for (std::uint64_t other = 0; other < row.size(); ++other) {
        if (policy[other] > 0) value += policy[other] * row[other];
      }
      probability = policy[action];
    }
    correct(value, probability / agent.explorer.probability(agent.table, state, action));
  }

  RLFAST_INLINE void update_oldest(Learner& agent) {
    pending_.pop(estimate_, [&](const PendingSteps::Step& step, double target) {
      agent.learn(step.state, step.action, target, step.step_size);
    });
  }

  std::uint64_t n_;
  Method method_;
  const std::vector<double>& target_policy_;
  PendingSteps pending_;
  PendingSteps::Step latest_{};
  double estimate_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
