// Q-learning over the graph. A state is an output and the length of the chain that reached it;
// its row of the table is made when it is first met. The world is deterministic, so alpha is 1.
#pragma once

#include "compose/pace.hpp"
#include "core/random.hpp"

namespace rlfast::compose {

// The final reward is 1 / (1 + loss) when the chain ends, less 0.01 times its size. The
// stepwise reward is -0.1 for a function of a vector, and otherwise 1 / (1 + the summed loss);
// the rigorous one pays 10 instead when that loss is 0.
enum class Reward : std::uint8_t { final, stepwise, rigorous };

// Rounded, so that the order of a sum never decides between equal chains.
inline double quality(double loss) { return static_cast<float>(1 / (1 + loss)); }

inline double final_reward(const ChainMove& move, const Edge& edge, bool ends) {
  return (ends ? quality(edge.loss) : 0) - 0.01 * move.size;
}

class QLearner {
 public:
  struct Settings {
    int max_length;
    Reward reward;
    double epsilon;
    double gamma;
  };

  QLearner(Settings settings, std::uint64_t seed) : settings_(settings), random_(seed) {}

  // Runs up to `count` more episodes, fewer if one reaches `target_loss`. Returns how many.
  std::int64_t run(Graph& graph, std::int64_t count, double target_loss, Pace& pace);

  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  static constexpr int kUntried = -1;
  static constexpr int kEnd = -2;

  struct Row {
    double value;  // the largest Q
    int ties;      // how many moves have it
    int greedy;    // the first of them
    int first_cell;
    int count;
    NodeId node;
  };
  struct Cell {
    double q = 0;
    double reward = 0;
    int next = kUntried;                                          // a row
    float offered_size = std::numeric_limits<float>::infinity();  // of the least chain through it
  };

  int row_for(Graph& graph, NodeId node, int length);
  void find_greedy(Row& row) const;
  int choose(const Row& row);
  void explore(Graph& graph, int row, int move, int length, Workspace& workspace);
  void run_episode(Graph& graph, Workspace& workspace);

  Settings settings_;
  Random random_;
  boost::unordered_flat_map<std::uint64_t, int> row_of_state_;
  Buffer<Row> rows_;
  Buffer<Cell> cells_;
  std::vector<int> actions_ = std::vector<int>(settings_.max_length);  // of this episode
  std::int64_t steps_ = 0;
};

}  // namespace rlfast::compose
