// The proof `stream`, from the encoder to the core's ports.
logic was_active_q, was_flushing_q, flushed;

assign flushed = was_running_q && was_flushing_q && !flushing;

always_ff @(posedge clk_i) {was_active_q, was_flushing_q} <= {active, flushing};

always_comb if (rst_ni) begin
  if (tracing_out) begin
    stream_is_in_order: assert (write_is_next && write_is_right
        && write_data == pt_write_data && write_strobe == pt_write_strobe);
  end
  // Nothing enters but the encoder's bytes, and the zeros that pad a flush.
  stream_is_the_encoders: assert (packet_count != '0
      ? entering_count == packet_count && entering_data == packet_data
      : entering_count == '0 || flushing && options.pad_flush && entering_data == '0);
  if (flushed) begin
    stream_loses_nothing: assert (!pt_write
        && (was_active_q ? entered_q == written_q : status_stopped || status_error));
  end
  cover_stream: cover (trace_written && writes_watched && watched_byte_q != '0
      && watched_number[4] && write_bytes == 4'd8);
end
