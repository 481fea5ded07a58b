#include "schema/wire.hpp"

#include "schema/table_generated.h"
#include "tests/support/support.hpp"

namespace gridfold {

TEST_CASE("a buffer is read only when it is whole") {
  wire::TableSchemaT schema;
  schema.name = "readings";
  const Bytes bytes = pack(schema);
  CHECK(test::must(unpack<wire::TableSchemaT>(bytes, "it")).name == "readings");
  for (std::size_t size = 0; size + 4 < bytes.size(); ++size) {
    CHECK(test::must_fail(unpack<wire::TableSchemaT>(ByteView(bytes).first(size), "it")).code == Errc::corrupt);
  }
}

}  // namespace gridfold
