// What the proofs `region`, `halt` and `interrupt` need of the engine. The current region is the one
// that the pointers name: the watched entry's, or the single range.
logic at_watched, word_fills, word_interrupts, warned_q;
logic [32:0] word_end, margin;

assign at_watched = topa && writer_place == watched;
assign word_end = 33'({offset[31:3], 3'd0}) + 33'(word_end_lane);
assign word_fills = word_end > 33'(watched_last);
// TOPA-11, TOPA-19
assign margin = engine.multi_entry ? '0 : 33'(engine.early_pmi);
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

always_ff @(posedge clk_i) begin
  if (word_take) begin
    bounded_q <= at_watched || !topa;
    legal_q <= !at_watched || watched_legal;
    first_q <= topa ? watched_region : base;
    mask_q <= topa ? watched_last : {index, 7'h7f};
    offset_q <= offset;
    stops_q <= at_watched && watched_entry[4] && word_fills;
    interrupts_q <= at_watched && word_interrupts;
    if (word_interrupts) warned_q <= 1'b1;
  end
  if (region_take) warned_q <= 1'b0;
end

always_comb if (rst_ni) begin
  if (writer == OutWrite && at_watched) begin
    lemma_current_entry: assert (watched_legal && region == watched_region && last == watched_last
        && region_stop == watched_entry[4] && region_int == (watched_entry[2] && !warned_q));
  end
  lemma_write_is_inside: assert (!pt_write || !bounded_q || in_place);
  lemma_stopping: assert (!(pt_write && stops_q) || effects.stop);
  lemma_write_interrupts: assert (!(pt_write && interrupts_q) || effects.intr);
end
