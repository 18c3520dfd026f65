// Lemmas: the walker's queue holds the entries that follow the writer's, in order, and the
// watched entry is queued as it was read.
logic watched_legal;
logic [31:0] watched_last;
logic [51:0] watched_region;

// TOPA-1, TOPA-2, TOPA-20, TOPA-21
assign watched_last = (32'd4096 << watched_entry[9:6]) - 32'd1;
assign watched_region = {watched_entry[51:12], 12'd0};
assign watched_legal = (watched_entry & 64'hfff0_0000_0000_0c2b) == '0
    && watched_region >> caps.phys_bits == '0 && (watched_region[31:0] & watched_last) == '0;

// A place is a table's frame and an index.
logic [64:0] watched, writer_place, writer_next, walk_place;
logic [8*25-1:0] queued_indexes_q;
logic [7:0] slot_follows, slot_is_right, slot_ends_walk, walker_follows_slot;
logic [2:0] queued;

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

  assign {bad, linked, stop, intr, size, frame} = queued_regions[48*n+:48];  // region_t
  assign used = 3'(3'(n) - walk_head) < queued;
  assign place = {queued_tables[40*n+:40], queued_indexes_q[25*n+:25]};
  assign expected = walk_head == 3'(n) ? writer_next
      : {queued_tables[40*Before+:40], queued_indexes_q[25*Before+:25] + 25'd1};

  assign slot_follows[n] = !used || (linked ? links(expected, place) : place == expected);
  assign walker_follows_slot[n] = walk_linked ? links(expected, walk_place)
      : walk_place == expected;
  assign slot_ends_walk[n] = bad || stop;
  assign slot_is_right[n] = !used || bad
      || (frame & ~(~40'd0 << size)) == '0 && (place != watched || watched_legal
          && {stop, intr, size, frame}
              == {watched_entry[4], watched_entry[2], watched_entry[9:6], watched_entry[51:12]});

  always_ff @(posedge clk_i) if (walk_tail == 3'(n)) queued_indexes_q[25*n+:25] <= walk_index;
end

always_comb if (rst_ni) begin
  lemma_read: assert (walker == WalkRead ? pt_read != table_owed_q : !pt_read && !table_owed_q);
  if (walker == WalkRead) begin
    lemma_read_address: assert (pt_read_addr == entry_address(walk_table, walk_index)
        && (pt_read || owed_addr_q == pt_read_addr));
  end
  lemma_entry: assert (walker != WalkCheck || walk_place != watched || walk_entry == watched_entry);
  lemma_linked: assert (!walk_linked || walk_index == '0);
  lemma_queue_has_room: assert (walker < WalkRead || queued != 3'd7);

  if (active && mode.topa) begin
    lemma_slots_follow: assert (&slot_follows);
    lemma_slots_are_right: assert (&slot_is_right);
    lemma_walker_follows: assert (walker_follows_slot[walk_tail]);
    lemma_walk_ends_for_a_reason: assert (walker != WalkDone
        || (queued != '0 ? slot_ends_walk[3'(walk_tail-3'd1)] : writer == OutWrite && region_stop));
  end
end
