// What the proof `stream` needs of the engine. Bytes are numbered, modulo 8192, as they enter the
// FIFO and again as they are written. One number is watched, and its byte must be the same on both
// sides.
// verilator lint_off UNDRIVEN
(* anyconst *) logic [3:0] watched_number_ends;
// verilator lint_on UNDRIVEN
logic [12:0] watched_number, entered_q, written_q, level, into_entering, into_write;
logic [7:0] watched_byte_q;
logic [63:0] watched_word;
logic [3:0] write_bytes;
logic streaming, writes_watched, write_is_next, write_is_right;
logic had_space_q;

// The FIFO's model keeps one word, of any index (abstractions.v).
assign watched_number = {watched_number_ends[3], fifo_kept_index, watched_number_ends[2:0]};
assign watched_word = watched_number[12:3] == fifo_write[12:3] ? fifo_filling : fifo_kept;

assign streaming = active && !starting;
assign level = fifo_write - fifo_read;
assign write_bytes = lanes_end(pt_write_strobe) - 4'(written_q[2:0]);
assign into_entering = watched_number - entered_q;
assign into_write = watched_number - written_q;
assign writes_watched = into_write < 13'(write_bytes);

// A write starts at the lane where the last one ended, and has no hole.
assign write_is_next = lanes_end(pt_write_strobe) > 4'(written_q[2:0])
    && pt_write_strobe == (8'hff << written_q[2:0] & ~(8'hff << lanes_end(pt_write_strobe)));
assign write_is_right = !writes_watched
    || pt_write_data[{watched_number[2:0], 3'd0}+:8] == watched_byte_q;

always_ff @(posedge clk_i) begin
  had_space_q <= rst_ni && space;
  if (streaming) begin
    entered_q <= entered_q + 13'(entering_count);
    if (into_entering < 13'(entering_count))
      watched_byte_q <= entering_data[{into_entering[2:0], 3'd0}+:8];
  end
  if (trace_written) written_q <= written_q + 13'(write_bytes);
  if (starting) {entered_q, written_q} <= {2{13'(offset[3:0])}};
end

always_comb if (rst_ni) begin
  if (streaming) begin
    lemma_numbers: assert (entered_q == fifo_write && fifo_read[2:0] == offset[2:0]
        && fifo_read == written_q + (pt_write ? 13'(write_bytes) : '0));
    lemma_level: assert (17'(level) + (had_space_q ? 17'd8 : '0) <= engine.fifo_bytes);
    if (13'(watched_number - fifo_read) < level) begin
      lemma_stored: assert (watched_word[{watched_number[2:0], 3'd0}+:8] == watched_byte_q);
      lemma_oldest: assert (watched_number[12:3] != fifo_read[12:3]
          || fifo_oldest[{watched_number[2:0], 3'd0}+:8] == watched_byte_q);
    end
    stream_invents_nothing: assert (!pt_write || 13'(entered_q - written_q) >= 13'(write_bytes));
  end
  lemma_write: assert (!pt_write || write_is_next && write_is_right);
end
