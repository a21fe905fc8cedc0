// The tree search of decision problems, at one instruction-set level.
#include "envs/episodes.hpp"
#include "search/search.hpp"

namespace rlfast::search {

using RLFAST_LEVEL::kLevel;

template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const ModelEpisode&, const Settings&,
                                                            Evaluator<ModelEpisode>);
template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const SimulatorEpisode&,
                                                            const Settings&,
                                                            Evaluator<SimulatorEpisode>);

}  // namespace rlfast::search
