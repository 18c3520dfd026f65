// Lemmas: the walker's queue holds the entries that follow the writer's, in order, and the
// watched entry is queued as it was read.
logic watched_legal;
logic [31:0] watched_last;
logic [51:0] watched_region;

// TOPA-1, TOPA-2, TOPA-20, TOPA-21
assign watched_last = (32'd4096 << watched_entry[9:6]) - 32'd1;
assign watched_region = {watched_entry[51:12], 12'd0};
assign watched_legal = (watched_entry & 64'hfff0_0000_0000_0c2b) == '0
    && watched_region >> engine.phys_bits == '0 && (watched_region[31:0] & watched_last) == '0;

// A place is a table's frame and an index.
logic [64:0] watched, writer_place, writer_next, walk_place;
logic [8*25-1:0] queued_indexes_q;
logic [7:0] slot_ends_walk;
logic [2:0] queued;
logic walking;

assign walking = rst_ni && active && topa;
assign watched = {watched_table, watched_index};
assign writer_place = {base[51:12], index};
assign writer_next = {base[51:12], index + 25'(writer == OutWrite)};
assign walk_place = {walk_table, walk_index};
assign queued = walk_tail - walk_head;

// Whether the entry at `from` can be an END that leads to `to` (TOPA-6).
function automatic logic links(logic [64:0] from, logic [64:0] to);
  links = to[24:0] == '0
      && (from != watched || watched_entry[0] && to[64:25] == watched_entry[51:12]);
endfunction

for (genvar n = 0; n < 8; n++) begin : g_slot
  localparam int Before = (n + 7) % 8;
  logic [39:0] frame;
  logic [3:0] size;
  logic [64:0] place, expected;
  logic used, bad, linked, stop, intr;

  assign {linked, stop, intr, size, frame} = slots[87*n+40+:47];
  assign bad = walk_ended_badly && 3'(n + 1) == walk_tail;
  assign used = 3'(3'(n) - walk_head) < queued;
  assign place = {slots[87*n+:40], queued_indexes_q[25*n+:25]};
  assign expected = walk_head == 3'(n) ? writer_next
      : {slots[87*Before+:40], queued_indexes_q[25*Before+:25] + 25'd1};

  assign slot_ends_walk[n] = bad || stop;

  // The RAM's output is the oldest slot, and the free one has the entry that is being checked.
  lemma u_is_shown (.holds_i(!rst_ni || !used || walk_head != 3'(n) || shown_slot == slots[87*n+:87]));
  lemma u_is_checked (.holds_i(!rst_ni || walker != WalkCheck || walk_tail != 3'(n)
      || {linked, stop, intr, size, frame, place[64:25]} == {walk_linked, walk_entry[4],
          walk_entry[2], walk_entry[9:6], walk_entry[51:12], walk_table}));
  lemma u_follows (.holds_i(!walking || !used || (linked ? links(expected, place) : place == expected)));
  lemma u_is_right (.holds_i(!walking || !used || bad
      || (frame & ~(~40'd0 << size)) == '0 && (place != watched || watched_legal
          && {stop, intr, size, frame}
              == {watched_entry[4], watched_entry[2], watched_entry[9:6], watched_entry[51:12]})));
  lemma u_walker_follows (.holds_i(!walking || walk_tail != 3'(n)
      || (walk_linked ? links(expected, walk_place) : walk_place == expected)));

  always_ff @(posedge clk_i) if (walk_tail == 3'(n)) queued_indexes_q[25*n+:25] <= walk_index;
end

always_comb if (rst_ni) begin
  lemma_read: assert (walker == WalkRead ? pt_read != table_owed_q : !pt_read && !table_owed_q);
  if (walker == WalkRead) begin
    lemma_read_address: assert (pt_read_addr == entry_address(walk_table, walk_index)
        && (pt_read || owed_addr_q == pt_read_addr));
  end
  lemma_entry: assert (walker != WalkCheck || walk_place != watched || walk_entry == watched_entry);

  if (walking) begin
    lemma_walk_ends_for_a_reason: assert (walker != WalkDone
        || (queued != '0 ? slot_ends_walk[3'(walk_tail-3'd1)] : writer == OutWrite && region_stop));
  end
end
