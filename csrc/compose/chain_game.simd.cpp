// The tree search over chains, at one instruction-set level.
#include "compose/chain_game.hpp"
#include "search/search.hpp"

namespace rlfast::search {

template std::unique_ptr<Searcher> make_searcher_at<RLFAST_LEVEL::kLevel>(
    const compose::ChainGame&, const Settings&, Evaluator<compose::ChainGame>);

}  // namespace rlfast::search
