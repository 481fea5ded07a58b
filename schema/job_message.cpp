#include "schema/job_message.hpp"

#include "schema/wire.hpp"

namespace gridfold {
namespace {

template <class Body>
constexpr wire::JobBody kTagOf = wire::JobBodyTraits<typename Body::TableType>::enum_value;

template <std::size_t Index = 0>
Result<JobBody> unpack_body(const wire::JobMessage& message) {
  if constexpr (Index == std::variant_size_v<JobBody>) {
    return fail(Errc::unsupported, "a job message is of a newer version");
  } else {
    using Body = std::variant_alternative_t<Index, JobBody>;
    if (message.body_type() != kTagOf<Body>) return unpack_body<Index + 1>(message);
    Body body;
    static_cast<const typename Body::TableType*>(message.body())->UnPackTo(&body);
    return JobBody(std::move(body));
  }
}

}  // namespace

Bytes encode_job_message(const JobMessage& message) {
  flatbuffers::FlatBufferBuilder builder;
  std::visit(
      [&]<class Body>(const Body& body) {
        const auto packed = Body::TableType::Pack(builder, &body).Union();
        builder.Finish(wire::CreateJobMessage(builder, raw(message.stage), kTagOf<Body>, packed));
      },
      message.body);
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

Result<JobMessage> decode_job_message(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto* message, verified<wire::JobMessage>(bytes, "a job message"));
  GRIDFOLD_ASSIGN(JobBody body, unpack_body(*message));
  return JobMessage{StageId{message->stage()}, std::move(body)};
}

wire::StartT start_message(const wire::BriefT& brief, Term term, std::uint64_t direct_bytes) {
  wire::StartT start;
  start.brief = std::make_unique<wire::BriefT>(brief);
  start.term = raw(term);
  start.direct_bytes = direct_bytes;
  return start;
}

wire::FailedT to_wire(const Error& error) { return {.code = raw(error.code), .message = error.message}; }

Error from_wire(const wire::FailedT& failed) {
  return {failed.code <= raw(Errc::cancelled) ? Errc{failed.code} : Errc::io, failed.message};
}

}  // namespace gridfold
