// Makes random chains, and inserts functions with constants that suit the values they will meet.
//
// Programs here have no readout.
#pragma once

#include "compose/chooser.hpp"
#include "compose/problem.hpp"

namespace rlfast::compose {

// The library's actions by what they do, with one entry for each function.
struct Palette {
  explicit Palette(const Library& library);

  std::vector<Step> reductions;  // from a vector to a scalar; the likelier ones more than once
  std::vector<Step> vector_maps, scalar_maps, joins;
  std::optional<Step> column, select, add, multiply, sin, cos;
};

class Builder {
 public:
  Builder(const Problem& problem, const Palette& palette, Chooser& chooser)
      : evaluator(problem.library(), problem.rows()),
        problem_(problem),
        library_(problem.library()),
        palette_(palette),
        chooser_(chooser) {}

  // Later chains lean towards the columns that this program uses.
  void favour_columns_of(const Program& program);
  int pick_column();

  // A chain of one reduction, and the maps to insert in it.
  struct Plan {
    const Step* reduction;
    std::vector<const Step*> before, after;
  };
  Plan plan_chain();
  // A chain to that plan, with its own columns and constants; empty if they went wrong.
  Program build_chain(const Plan& plan);

  // Inserts a map after a step, unless the values there are not finite. With `keeps_range`, what
  // follows sees values like those that it saw before.
  bool insert_map(Program& program, int site, const Step& map, bool keeps_range);

  Evaluator evaluator;

 private:
  std::vector<int> pick_columns(int count);
  Program approach(Op op, Block in);

  const Problem& problem_;
  const Library& library_;
  const Palette& palette_;
  Chooser& chooser_;
  std::vector<int> favoured_;
};

inline void insert_after(Program& program, int site, const Program& steps) {
  program.insert(program.begin() + site + 1, steps.begin(), steps.end());
}

}  // namespace rlfast::compose
