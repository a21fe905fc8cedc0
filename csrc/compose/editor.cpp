#include "compose/editor.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "compose/algebra.hpp"

namespace rlfast::compose {

Editor::Editor(const Graph& graph, const Palette& palette, Chooser& chooser, Tuner& tuner)
    : graph_(graph),
      problem_(graph.problem()),
      library_(problem_.library()),
      palette_(palette),
      chooser_(chooser),
      tuner_(tuner),
      builder_(problem_, palette, chooser),
      workspace_(problem_) {}

Program Editor::whole() const {
  Program program = body_;
  program.insert(program.end(), readout_.begin(), readout_.end());
  return program;
}

Program Editor::branch(int site) const {
  return {body_.begin() + places_[site].first, body_.begin() + site + 1};
}

template <class Attempt>
bool Editor::keep_best_of(int attempts, Attempt attempt, bool by_shape) {
  Program best;
  double least = kInfinity;
  Evaluator& evaluator = builder_.evaluator;
  for (int i = 0; i < attempts; ++i) {
    Program trial = body_;
    evaluator.charge_operations(60 * std::ssize(trial));
    if (!attempt(trial) || !evaluator.run(trial, problem_.input())) continue;
    const double loss = by_shape ? problem_.fit_line(evaluator.output(), evaluator).squared_loss
                                 : problem_.chain_loss(evaluator.output(), evaluator);
    if (loss < least) {
      least = loss;
      best = std::move(trial);
    }
  }
  if (best.empty()) return false;
  body_ = std::move(best);
  return true;
}

template <class Test>
std::optional<int> Editor::pick_site(Test test) {
  std::optional<int> picked;
  for (int site = 0, seen = 0; site < std::ssize(body_); ++site) {
    if (test(site) && chooser_.index(++seen) == 0) picked = site;
  }
  return picked;
}

std::optional<int> Editor::pick_scalar_site() {
  if (chooser_.chance(0.3)) return static_cast<int>(body_.size()) - 1;
  return pick_site([&](int site) { return places_[site].shape.kind == Kind::scalar; });
}

// Early nodes have the shortest chains, and are likeliest.
std::optional<NodeId> Editor::pick_node() {
  const double end = std::min(static_cast<double>(graph_.size()), 2e4);
  const auto node = static_cast<NodeId>(chooser_.magnitude(16, end + 15) - 15);
  return node < end && graph_.is_scalar(node) ? std::optional(node) : std::nullopt;
}

// By `source`, which is uniform: a chain of the graph, a branch of the program, or a new chain.
Program Editor::any_term(const Builder::Plan& plan, double source) {
  if (source < 0.25) {
    const auto node = pick_node();
    return node ? graph_.chain_to(*node) : Program{};
  }
  if (source > 0.45) return builder_.build_chain(plan);
  const auto site = pick_scalar_site();
  Program term = site ? branch(*site) : Program{};
  if (!site || palette_.scalar_maps.empty() || source < 0.3) return term;
  const Step& map = chooser_.among(palette_.scalar_maps);
  return builder_.insert_map(term, static_cast<int>(term.size()) - 1, map, false) ? term
                                                                                  : Program{};
}

Program Editor::invent() {
  body_.clear();
  readout_.clear();
  builder_.favour_columns_of(body_);
  const Builder::Plan plan = builder_.plan_chain();
  const bool found = keep_best_of(4 << chooser_.index(4), [&](Program& trial) {
    trial = builder_.build_chain(plan);
    return true;
  });
  if (found && problem_.tunes()) append_readout(library_, readout_);
  return whole();
}

bool Editor::insert_map() {
  const auto site = pick_site([&](int at) {
    return at + 1 == std::ssize(body_) || library_[body_[at + 1]].takes != Kind::input ||
           body_[at + 1].function == 0;
  });
  if (!site) return false;
  const bool is_scalar = places_[*site].shape.kind == Kind::scalar;
  const auto& maps = is_scalar ? palette_.scalar_maps : palette_.vector_maps;
  if (maps.empty()) return false;
  const Step& map = chooser_.among(maps);
  const bool keeps_range = is_scalar && *site + 1 < std::ssize(body_) && chooser_.chance(0.5);
  return keep_best_of(problem_.tunes() ? 1 << chooser_.index(4) : 1, [&](Program& trial) {
    return builder_.insert_map(trial, *site, map, keeps_range);
  });
}

bool Editor::replace_function() {
  const auto site = pick_site([&](int at) {
    const Step& step = body_[at];
    return step.function != 0 && !library_.is_affine(step) && library_[step].op != Op::select;
  });
  if (!site) return false;
  const bool takes_scalar = places_[*site - 1].shape.kind == Kind::scalar;
  const bool reduces = !takes_scalar && places_[*site].shape.kind == Kind::scalar;
  const auto& others = library_.joins(body_[*site]) ? palette_.joins
                       : takes_scalar               ? palette_.scalar_maps
                       : reduces                    ? palette_.reductions
                                                    : palette_.vector_maps;
  if (others.empty()) return false;
  const Step& other = chooser_.among(others);
  if (reduces || library_.joins(other) || !problem_.tunes() || chooser_.chance(0.5)) {
    body_[*site] = other;
    if (library_.is_tunable(body_[*site - 1], Op::shift) && chooser_.chance(0.3)) {
      body_.erase(body_.begin() + *site - 1);
    }
    return true;
  }
  // The constants that suited the old function make way for new ones.
  int before = *site - 1;
  while (library_.is_affine(body_[before])) --before;
  body_.erase(body_.begin() + before + 1, body_.begin() + *site + 1);
  return keep_best_of(
      6, [&](Program& trial) { return builder_.insert_map(trial, before, other, false); });
}

// Removes a shift before a sine or cosine, keeping the nearest quarter turn of it.
bool Editor::snap_phase(int site) {
  if (site + 1 == std::ssize(body_) || !library_.is_tunable(body_[site], Op::shift)) return false;
  const Op op = library_[body_[site + 1]].op;
  if ((op != Op::sin && op != Op::cos) || !palette_.sin || !palette_.cos) return false;
  const double turns =
      body_[site].constants[0] / (2 * std::numbers::pi) + (op == Op::cos ? 0.25 : 0);
  const long quarters = std::lround(4 * (turns - std::floor(turns))) % 4;
  body_[site] = quarters % 2 == 0 ? *palette_.sin : *palette_.cos;
  body_[site + 1] = library_.tunable(Op::scale, {-1});
  if (quarters < 2) body_.erase(body_.begin() + site + 1);
  return true;
}

bool Editor::remove_step() {
  const auto site = pick_site([&](int at) {
    return body_[at].function != 0 && !library_.joins(body_[at]) &&
           (places_[at].shape.kind == Kind::scalar) == (places_[at - 1].shape.kind == Kind::scalar);
  });
  if (!site) return false;
  if (snap_phase(*site)) return true;
  int first = *site;
  if (!library_.is_affine(body_[first]) && chooser_.chance(0.5)) {
    while (library_.is_affine(body_[first - 1])) --first;
  }
  body_.erase(body_.begin() + first, body_.begin() + *site + 1);
  return true;
}

bool Editor::remove_branch() {
  const auto join = pick_site([&](int at) { return library_.joins(body_[at]); });
  if (!join) return false;
  const int kept = chooser_.chance(0.5) ? *join - 1 : left_of(places_, *join);
  if (chooser_.chance(0.15)) {
    body_ = branch(kept);
    return true;
  }
  const Program rest = branch(kept);
  const int first = places_[*join].first;
  body_.erase(body_.begin() + first, body_.begin() + *join + 1);
  insert_after(body_, first - 1, rest);
  return true;
}

bool Editor::replace_branch() {
  const auto site = pick_site(
      [&](int at) { return places_[at].shape.kind == Kind::scalar && at + 1 < std::ssize(body_); });
  if (!site) return false;
  const int first = places_[*site].first;
  const Builder::Plan plan = builder_.plan_chain();
  const double source = chooser_.uniform();
  return keep_best_of(8, [&](Program& trial) {
    trial.erase(trial.begin() + first, trial.begin() + *site + 1);
    insert_after(trial, first - 1, any_term(plan, source));
    return true;
  });
}

bool Editor::join_any() {
  const auto site = pick_scalar_site();
  if (!site || palette_.joins.empty()) return false;
  const Step& join = problem_.tunes() && palette_.multiply && chooser_.chance(0.4)
                         ? *palette_.multiply
                         : chooser_.among(palette_.joins);
  Builder::Plan plan = builder_.plan_chain();
  if (chooser_.chance(0.4)) plan.before = plan.after = {};
  const double source = chooser_.uniform();
  return keep_best_of(4 << chooser_.index(3), [&](Program& trial) {
    const Program term = any_term(plan, source);
    insert_after(trial, *site, {join});
    insert_after(trial, chooser_.chance(0.75) ? *site : places_[*site].first - 1, term);
    return !term.empty();
  });
}

// Starts again from a value v with a layer of two units, f(g(v)) joined with f(h(v)), and a map or
// two after it. With fixed constants no smaller edits lead there: neither unit is of use alone.
bool Editor::grow_layer() {
  const auto site = pick_site([&](int at) {
    return places_[at].shape.kind == Kind::scalar && !library_[body_[at]].decides;
  });
  const std::vector<Step>& maps = palette_.scalar_maps;
  if (!site || maps.empty()) return false;
  body_ = branch(*site);
  const auto add_layer = [&](Program& trial) {
    const Step& outer = chooser_.among(maps);
    trial.insert(trial.end(), {chooser_.among(maps), outer});
    trial.insert(trial.end(), body_.begin(), body_.end());
    trial.insert(trial.end(), {chooser_.among(maps), outer, chooser_.among(palette_.joins)});
    return true;
  };
  keep_best_of(48, add_layer, /*by_shape=*/true);
  keep_best_of(48, [&](Program& trial) {
    if (chooser_.chance(0.9)) trial.push_back(chooser_.among(maps));
    if (chooser_.chance(0.9)) trial.push_back(chooser_.among(maps));
    return true;
  });
  return true;
}

Tuner::Gain Editor::gain_of(const double* sensitivity, const double* term) {
  double* direction = room(direction_, problem_.stride());
  tuner_.evaluator.kernels.multiply(sensitivity, term, problem_.stride(), direction);
  return tuner_.gain(direction);
}

std::pair<int, Tuner::Gain> Editor::best_column(const double* sensitivity) {
  const int width = library_.width();
  const int first = chooser_.index(width);
  const int count = chooser_.chance(0.7) ? std::min(width, 256) : (width + 2) / 3;
  std::pair<int, Tuner::Gain> best;
  for (int k = 0; k < std::min(count, 256); ++k) {
    const int column = (first + k) % width;
    const Tuner::Gain gain = gain_of(sensitivity, problem_.input()[column]);
    if (gain.saving > best.second.saving) best = {column, gain};
  }
  return best;
}

// Turns a value v into v + c t or v (1 + c t), with the term t that promises most.
bool Editor::join_by_gain() {
  const auto site = pick_scalar_site();
  const bool multiplies = chooser_.chance(0.3);
  const auto& join = multiplies ? palette_.multiply : palette_.add;
  if (!site || !join || !tuner_.linearise(whole())) return false;
  const double* sensitivity = tuner_.evaluator.slope(*site);
  if (multiplies) {
    double* product = room(sensitivity_, problem_.stride());
    tuner_.evaluator.kernels.multiply(sensitivity, tuner_.evaluator.value(*site).data,
                                      problem_.stride(), product);
    sensitivity = product;
  }

  Program term;
  Tuner::Gain best;
  const auto improves = [&](const double* values) {
    const Tuner::Gain gain = gain_of(sensitivity, values);
    if (gain.saving <= best.saving) return false;
    best = gain;
    return true;
  };
  const double source = chooser_.uniform();
  if (source < 0.12 && palette_.column) {
    const auto [column, gain] = best_column(sensitivity);
    term = {Step{}, {palette_.column->function, {column}, {}}};
    best = gain;
  } else if (source < 0.3) {
    for (int i = 0; i < 64; ++i) {
      const auto node = pick_node();
      if (node && improves(graph_.output_of(*node, workspace_).data)) term = graph_.chain_to(*node);
    }
  } else {
    const Builder::Plan plan = builder_.plan_chain();
    for (int i = 0; i < 12; ++i) {
      Program trial = any_term(plan, source);
      Evaluator& evaluator = builder_.evaluator;
      if (evaluator.run(trial, problem_.input()) && improves(evaluator.output())) term = trial;
    }
  }
  if (best.saving == 0) return false;
  // The other constants have yet to adapt, so the full coefficient would overshoot.
  term.push_back(library_.tunable(Op::scale, {0.05 * best.coefficient}));
  if (multiplies) term.push_back(library_.tunable(Op::shift, {1}));
  term.push_back(*join);
  insert_after(body_, *site, term);
  return true;
}

bool Editor::grow_projection() {
  const auto site = pick_site([&](int at) {
    return library_.is_tunable(body_[at], Op::project) || library_[body_[at]].op == Op::column;
  });
  if (!site || !library_.has_tunable(Op::project) || !tuner_.linearise(whole())) return false;
  const auto [column, gain] = best_column(tuner_.evaluator.slope(*site));
  Step& step = body_[*site];
  const auto place = std::ranges::lower_bound(step.columns, column) - step.columns.begin();
  if (gain.saving == 0 || std::ranges::count(step.columns, column) > 0) return false;
  if (step.constants.empty())
    step = {library_.tunable(Op::project, {}).function, step.columns, {1}};
  step.columns.insert(step.columns.begin() + place, column);
  step.constants.insert(step.constants.begin() + place, 0.05 * gain.coefficient);
  return true;
}

// Adds a constant that changes nothing yet, gives each column its own, or makes them share one.
bool Editor::free_constant() {
  const int site = chooser_.index(body_.size());
  const int width = places_[site].shape.width;
  if (library_.is_affine(body_[site]) && width > 1) {
    std::vector<double>& constants = body_[site].constants;
    constants = std::vector(constants.size() == 1 ? width : 1, chooser_.among(constants));
    return true;
  }
  const std::size_t count = chooser_.chance(0.5) ? width : 1;
  insert_after(body_, site,
               {chooser_.chance(0.5) ? library_.tunable(Op::scale, std::vector(count, 1.0))
                                     : library_.tunable(Op::shift, std::vector(count, 0.0))});
  return true;
}

// Swaps, drops or adds one of a chain's columns.
bool Editor::change_columns() {
  const auto start = pick_site([&](int at) { return body_[at].function == 0; });
  if (!start) return false;
  const int site = *start + 1;
  if (body_[site].columns.empty()) {
    if (!palette_.select || library_.width() < 3 || library_.width() > 32) return false;
    Step all = *palette_.select;
    all.columns.resize(library_.width());
    for (int column = 0; column < library_.width(); ++column) all.columns[column] = column;
    insert_after(body_, *start, {all});
    if (!library_.lay_out(body_, places_)) return false;
  }
  const Op op = library_[body_[site]].op;
  if (op == Op::project && !library_[body_[site]].tunable) return false;
  const std::size_t count = body_[site].columns.size();
  const bool drops = count > 1 && chooser_.chance(op == Op::project ? 0.8 : 0.4);
  const bool adds = op == Op::select && chooser_.chance(0.5);
  // The constants that belong to single columns lie between the choice and its reduction.
  int last = site;
  while (places_[last].shape.kind != Kind::scalar) ++last;

  return keep_best_of(chooser_.chance(0.5) ? 1 : 6, [&](Program& trial) {
    std::vector<int>& columns = trial[site].columns;
    const int old = chooser_.index(count);
    const auto rearrange = [&](auto& values, auto added, std::ptrdiff_t place) {
      if (drops || !adds) values.erase(values.begin() + old);
      if (!drops) values.insert(values.begin() + place, added);
    };
    const int column = builder_.pick_column();
    if (!drops && std::ranges::count(columns, column) > 0) return false;
    auto place = std::ranges::lower_bound(columns, column) - columns.begin();
    if (!adds && old < place) --place;
    rearrange(columns, column, place);
    for (int at = site; at <= last; ++at) {
      std::vector<double>& constants = trial[at].constants;
      if (count > 1 && constants.size() == count) rearrange(constants, constants[old], place);
    }
    if (op == Op::project && columns.size() == 1 && palette_.column) {
      const Step weight = library_.tunable(Op::scale, std::exchange(trial[site].constants, {}));
      trial[site].function = palette_.column->function;
      if (problem_.tunes()) insert_after(trial, site, {weight});
    }
    return true;
  });
}

bool Editor::shake_constants() {
  const auto site = pick_site([&](int at) { return library_[body_[at]].tunable; });
  if (!site) return false;
  const double spread = chooser_.magnitude(0.2, 2);
  return keep_best_of(4, [&](Program& trial) {
    for (double& constant : trial[*site].constants) constant *= 1 + spread * chooser_.normal();
    return true;
  });
}

Program Editor::edit(const Program& parent) {
  struct Change {
    bool (Editor::*make)();
    int weight;
    bool applies = true;
  };
  const bool tunes = problem_.tunes();
  const std::array kinds{Change{&Editor::insert_map, 16},
                         Change{&Editor::replace_function, 11},
                         Change{&Editor::remove_step, 12},
                         Change{&Editor::remove_branch, 6},
                         Change{&Editor::replace_branch, 4},
                         Change{&Editor::join_any, 10},
                         Change{&Editor::change_columns, 8},
                         Change{&Editor::grow_layer, 3, !tunes && !palette_.joins.empty()},
                         Change{&Editor::join_by_gain, 16, tunes},
                         Change{&Editor::grow_projection, 6, tunes},
                         Change{&Editor::free_constant, 8, tunes},
                         Change{&Editor::shake_constants, 3, tunes}};
  const auto pick_change = [&] {
    const Change* picked = nullptr;
    for (int total = 0; const Change& change : kinds) {
      if (!change.applies) continue;
      total += change.weight;
      if (chooser_.index(total) < change.weight) picked = &change;
    }
    return picked->make;
  };

  const auto end_of_body = parent.end() - (tunes ? kReadoutSteps : 0);
  body_.assign(parent.begin(), end_of_body);
  readout_.assign(end_of_body, parent.end());
  builder_.favour_columns_of(body_);
  int changes = chooser_.chance(0.2) ? 2 : 1;
  for (int tries = 0; changes > 0 && tries < 8 && library_.lay_out(body_, places_); ++tries) {
    changes -= static_cast<int>((this->*pick_change())());
  }
  return whole();
}

}  // namespace rlfast::compose
