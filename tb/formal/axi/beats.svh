// The proofs `length`, `region` and `stream`: each beat on the bus is the engine's next write, at
// the address that a subordinate works out for it. One place in the buffer is watched, a slot and a
// beat. It may be any, so what holds for it holds for each.
logic [1:0] watched_slot;
logic [3:0] watched_beat;
logic joins;

assign {watched_slot, watched_beat} = buffer_kept_index;
assign joins = trace_written && !failed;

// Words are numbered as they join a burst and again as W takes them. firsts_q has the number with
// which each slot begins.
logic [7:0] joined_q, taken_q;
logic [4*8-1:0] firsts_q;
logic [3:0] slot_is_unsent;
logic [2:0] unsent;

assign unsent = issued - sent;

for (genvar n = 0; n < 4; n++) begin : g_buffer_slot
  localparam int Next = (n + 1) % 4;

  assign slot_is_unsent[n] = 3'(2'(2'(n) - sent[1:0])) < unsent;

  lemma u_is_counted (.holds_i(!rst_ni || !slot_is_unsent[n]
      || firsts_q[8*Next+:8] == 8'(firsts_q[8*n+:8] + 8'(slot_lens[4*n+:4]) + 8'd1)));
  lemma u_taken (.holds_i(!rst_ni || sent[1:0] != 2'(n) || taken_q == 8'(firsts_q[8*n+:8] + 8'(w_beat_q))
      && w_beat_q <= (slot_is_unsent[n] ? slot_lens[4*n+:4] : '0)));
  lemma u_joined (.holds_i(!rst_ni || issued[1:0] != 2'(n) || failed
      || joined_q == 8'(firsts_q[8*n+:8] + (gathering ? 8'(gathered_len) + 8'd1 : '0))));

  always_ff @(posedge clk_i) begin
    if (issuing && joined[1:0] == 2'(n)) firsts_q[8*n+:8] <= joined_q;
    if (!rst_ni) firsts_q[8*n+:8] <= '0;
  end
end

// The last write to join the watched place, and the last address shown for its slot.
logic [7:0] word_number_q;
logic [51:0] word_addr_q, word_first_q, shown_addr_q, burst_addr, beat_addr;
logic [31:0] word_mask_q;
logic [71:0] word_q;
logic [7:0] shown_len_q, burst_len;
logic word_bounded_q, shows_watched, sends_watched, is_gathered, is_unsent;
logic [3:0] watched_len;

assign shows_watched = m_axi_awvalid_o && aw_count_q[1:0] == watched_slot;
assign {burst_addr, burst_len} = shows_watched ? {m_axi_awaddr_o, m_axi_awlen_o}
    : {shown_addr_q, shown_len_q};
assign beat_addr = burst_addr + 52'({w_beat_q, 3'd0});
assign sends_watched = m_axi_wvalid_o && w_count_q[1:0] == watched_slot;
assign watched_len = slot_lens[{watched_slot, 2'd0}+:4];
assign is_gathered = gathering && issued[1:0] == watched_slot && watched_beat <= gathered_len;
assign is_unsent = slot_is_unsent[watched_slot] && watched_beat <= watched_len;

// The address of a beat of a burst that stays in its block of 16 words.
function automatic logic [51:0] within_block(logic [51:0] first, logic [3:0] beat);
  within_block = {first[51:7], first[6:3] + beat, first[2:0]};
endfunction

logic [51:0] cursor;
logic [63:0] tdata_q;
logic [7:0] tkeep_q, kept_is_placed;

assign cursor = region | 52'({offset[31:3], 3'd0});

for (genvar n = 0; n < 8; n++) begin : g_lane
  logic [2:0] place;

  assign place = 3'($countones(tkeep_q & ~(8'hff << n)));
  assign kept_is_placed[n] = !tkeep_q[n] || entering_data[{place, 3'd0}+:8] == tdata_q[8*n+:8];
end

always_ff @(posedge clk_i) begin
  if (joins) joined_q <= joined_q + 8'd1;
  if (failed) joined_q <= taken_q;
  if (w_taken) taken_q <= taken_q + 8'd1;
  if (!rst_ni) {joined_q, taken_q} <= '0;

  if (joins && {joined[1:0], joined_beat} == buffer_kept_index) begin
    {word_number_q, word_addr_q, word_q} <= {joined_q, pt_write_addr, pt_write_strobe, pt_write_data};
    {word_bounded_q, word_first_q, word_mask_q} <= {bounded_q, first_q, mask_q};
  end
  {shown_addr_q, shown_len_q} <= {burst_addr, burst_len};

  tdata_q <= s_axis_tdata_i;
  tkeep_q <= rst_ni && s_axis_tvalid_i && s_axis_tready_o && trace_active_o ? s_axis_tkeep_i : '0;
end

always_comb if (rst_ni) begin
  lemma_write_is_aligned: assert (!pt_write || pt_write_addr[2:0] == '0);
  lemma_cursor_follows: assert (!pt_write || effects.fills || !pt_write_strobe[7] || &pt_write_addr[6:3]
      || writer == OutWrite && cursor == within_block(pt_write_addr, 4'd1));
  if (gathering) begin
    lemma_gathered: assert (gathered_addr[2:0] == '0
        && 5'(gathered_addr[6:3]) + 5'(gathered_len) + 5'(!ended) < 5'd16);
    lemma_next_word: assert (ended || failed || (pt_write
        ? pt_write_addr == within_block(gathered_addr, gathered_len + 4'd1)
        : writer == OutOff || writer == OutWrite
          && cursor == within_block(gathered_addr, gathered_len + 4'd1)));
  end
  if (slot_is_unsent[watched_slot]) begin
    lemma_shown: assert (burst_len == 8'(watched_len) && 5'(burst_addr[6:3]) + 5'(watched_len) < 5'd16);
  end
  if (is_gathered || is_unsent) begin
    lemma_word: assert (buffer_kept == word_q
        && word_number_q == 8'(firsts_q[{watched_slot, 3'd0}+:8] + 8'(watched_beat))
        && word_addr_q == within_block(is_gathered ? gathered_addr : burst_addr, watched_beat)
        && (!word_bounded_q || (word_addr_q & ~{20'd0, word_mask_q}) == word_first_q));
  end

  if (sends_watched) begin
    length_is_that_of_the_address: assert (m_axi_wlast_o == (8'(w_beat_q) == burst_len)
        && burst_len < 8'(MaxBeats));
    if (w_beat_q == watched_beat) begin
      stream_beat_is_the_next_write: assert (word_number_q == taken_q && beat_addr == word_addr_q
          && {m_axi_wstrb_o, m_axi_wdata_o} == word_q);
      region_holds_the_beat: assert (!word_bounded_q
          || (beat_addr & ~{20'd0, word_mask_q}) == word_first_q);
    end
  end
  cover_length: cover (sends_watched && w_taken && m_axi_wlast_o && w_beat_q == 4'd3);
  cover_region: cover (sends_watched && w_beat_q == watched_beat && word_bounded_q && topa
      && &beat_addr[11:3]);

  stream_is_the_kept_bytes: assert (&kept_is_placed && entering_count == 4'($countones(tkeep_q)));
  lemma_input: assert (tkeep_q == '0 || sequencer == SeqRun && had_space_q);
  // A flush ends with every byte in a burst, and the trace ends when each has its response.
  if (flush_done && active) stream_loses_nothing: assert (entered_q == written_q);
  cover_stream: cover (trace_written && writes_watched && watched_byte_q != '0 && write_bytes == 4'd8
      && tkeep_q == 8'ha5);
end
