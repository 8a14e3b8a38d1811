// Saving a whole simulation, and restarting it on any number of ranks. Start at SnapshotCoordinator.
#pragma once

#include <cairn/schedule.hpp>
#include <cairn/snapshot/coordinator.hpp>
#include <cairn/snapshot/participant.hpp>
#include <cairn/snapshot/ranks.hpp>
#include <cairn/snapshot/retention.hpp>
#include <cairn/snapshot/survey.hpp>
