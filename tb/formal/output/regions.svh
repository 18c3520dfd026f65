// The proofs `region`, `halt` and `interrupt`. The current region is the one that the output
// MSRs name: the watched entry's, or the single range.
logic at_watched, word_fills, word_interrupts, warned_q;
logic [32:0] word_end, margin;

assign at_watched = mode.topa && writer_place == watched;
assign word_end = 33'(offset) + 33'(word_count);
assign word_fills = word_end > 33'(watched_last);
// TOPA-11, TOPA-19
assign margin = caps.multi_entry ? '0 : 33'(options.early_pmi);
assign word_interrupts = watched_entry[2] && !warned_q && word_end + margin > 33'(watched_last);

// About the write that is waiting for memory.
logic bounded_q, legal_q, stops_q, interrupts_q;
logic [51:0] first_q;
logic [31:0] mask_q, offset_q;

// The write starts where the pointers stood, and that is inside the region.
logic in_place;
assign in_place = legal_q && offset_q <= mask_q && (first_q[31:0] & mask_q) == '0
    && &mask_q[2:0] && (mask_q & mask_q + 32'd1) == '0
    && pt_write_addr == (first_q | 52'({offset_q[31:3], 3'd0}))
    && (pt_write_strobe & -pt_write_strobe) == 8'd1 << offset_q[2:0];

// A STOP region has filled, or Error shows; either lasts until software writes RTIT_STATUS.
logic stopped_q, erred_q;
logic [1:0] interrupted_q;

always_ff @(posedge clk_i) begin
  if (word_take) begin
    bounded_q <= at_watched || !mode.topa;
    legal_q <= !at_watched || watched_legal;
    first_q <= mode.topa ? watched_region : base;
    mask_q <= mode.topa ? watched_last : {index, 7'h7f};
    offset_q <= offset;
    stops_q <= at_watched && watched_entry[4] && word_fills;
    interrupts_q <= at_watched && word_interrupts;
    if (word_interrupts) warned_q <= 1'b1;
  end
  if (region_take) warned_q <= 1'b0;
  if (trace_written && stops_q) stopped_q <= 1'b1;
  erred_q <= status_error && (!pt_write || trace_written);
  if (!rst_ni || msr.write && msr.addr == 32'h571 && !ctl.trace_en) {stopped_q, erred_q} <= '0;
  interrupted_q <= rst_ni ? {interrupted_q[0], trace_written && interrupts_q} : '0;
end

always_comb if (rst_ni) begin
  if (writer == OutWrite && at_watched) begin
    lemma_current_entry: assert (watched_legal && region == watched_region && last == watched_last
        && region_stop == watched_entry[4] && region_int == (watched_entry[2] && !warned_q));
  end
  lemma_write_is_inside: assert (!pt_write || !bounded_q || in_place);
  if (tracing_out && bounded_q) begin
    region_holds_the_write: assert (in_place && (write_addr & ~{20'd0, mask_q}) == first_q
        && write_addr == pt_write_addr && write_strobe == pt_write_strobe);
  end
  cover_region: cover (trace_written && bounded_q && mode.topa && offset_q[11:0] == '1);

  lemma_stopping: assert (!(pt_write && stops_q) || writer == OutStopped && write_stop);
  lemma_stopped: assert (!stopped_q || !pt_write && (status_stopped || stop_pulse)
      && (writer == OutStopped || writer == OutOff));
  lemma_erred: assert (!erred_q || status_error && !pt_write);
  lemma_error: assert (!(status_error || error_pulse) || writer == OutError || writer == OutOff);
  halt_after_stop: assert (!stopped_q || !tracing_out);
  halt_after_error: assert (!erred_q || !tracing_out);
  cover_halt_stop: cover (stopped_q && packet_count != '0);
  cover_halt_error: cover (erred_q && writer == OutError && packet_count != '0);

  lemma_write_interrupts: assert (!(pt_write && interrupts_q) || write_int);
  lemma_int_pulse: assert (!interrupted_q[0] || int_pulse);
  interrupt_sets_the_status_bit: assert (!interrupted_q[1] || global_status[55] && pmi);
  cover_interrupt: cover (interrupted_q[1] && caps.multi_entry);
end
