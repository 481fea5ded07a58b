// A worker's part in a DELETE or DROP TABLE. Like a survey it has no tasks, and its answer is ready when it is pinned.
#include "agent/node/jobs/task_runner.hpp"
#include "agent/store/eraser.hpp"
#include "schema/deletion_generated.h"
#include "schema/random.hpp"
#include "schema/wire.hpp"

namespace gridfold {

void TaskRunner::start_deletion(StageId id, const StagePtr& stage, ByteView encoded) {
  auto prepare = [this, deletion = decode_deletion(encoded)]() -> Result<std::shared_ptr<Eraser>> {
    if (!deletion) return Failure(deletion.error());
    GRIDFOLD_TRY(copies_.check_whole(store_, deletion->table));  // Else the rows would still arrive.
    return std::make_shared<Eraser>(store_, *deletion);
  };
  reading_.run(std::move(prepare), [=, this](const Result<std::shared_ptr<Eraser>>& eraser, Duration) {
    if (!eraser) return answer(id, stage, event::Broke{eraser.error()});
    erase_some(id, stage, *eraser);
  });
}

// A failure goes to the owner as an answer, so that the other nodes finish and all are accounted for.
void TaskRunner::erase_some(StageId id, const StagePtr& stage, const std::shared_ptr<Eraser>& eraser) {
  if (!is_open(id, stage)) return;
  compute_.run([eraser] { return eraser->step(); },
               [=, this](const Result<bool>& done, Duration) {
                 if (done && !*done) return erase_some(id, stage, eraser);
                 events_.deleted();
                 stage->drained[kOwnOutput] = OutgoingPieces(
                     std::vector<Bytes>{pack(wire::DeletionOutcomeT{.node = store_.node_name(),
                                                                    .held = eraser->found_table(),
                                                                    .rows = eraser->rows(),
                                                                    .error = done ? "" : done.error().message})});
                 answer(id, stage, event::Pinned{random_id(), {}});
               });
}

}  // namespace gridfold
