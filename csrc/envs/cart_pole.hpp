// The cart-pole of Barto, Sutton and Anderson (1983), with the constants of Gymnasium's
// CartPole-v1. Its state is four doubles: position, velocity, angle and angular velocity.
#pragma once

#include "rlfast.h"

namespace rlfast {

const rlfast_env& cart_pole();

}  // namespace rlfast
