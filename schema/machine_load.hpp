// How busy a whole machine is, with all its software.
#pragma once

namespace gridfold {

// Shares from 0 to 1 of the machine, or of a control group's limit where that is tighter.
struct MachineLoad {
  double cpu = 0;
  double memory = 0;
  double disk = 0;  // The time that the disk of the node's folder is busy.
  bool operator==(const MachineLoad&) const = default;
};

}  // namespace gridfold
