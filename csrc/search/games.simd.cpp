// The tree search of games and decision problems, at one instruction-set level.
#include "envs/connect_four.hpp"
#include "envs/episodes.hpp"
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
template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const ModelEpisode&, const Settings&,
                                                            Evaluator<ModelEpisode>);
template std::unique_ptr<Searcher> make_searcher_at<kLevel>(const SimulatorEpisode&,
                                                            const Settings&,
                                                            Evaluator<SimulatorEpisode>);

}  // namespace rlfast::search
