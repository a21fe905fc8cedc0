// The tree search of the built-in games, at one instruction-set level.
#include "envs/connect_four.hpp"
#include "envs/foreign_game.hpp"
#include "envs/tic_tac_toe.hpp"
#include "search/search.hpp"

namespace rlfast::search {

using RLFAST_LEVEL::kLevel;

template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const TicTacToe&, const Settings&,
                                                            Evaluator<TicTacToe>);
template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const ConnectFour&, const Settings&,
                                                            Evaluator<ConnectFour>);
template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const ForeignGame&, const Settings&,
                                                            Evaluator<ForeignGame>);

}  // namespace rlfast::search
