// One entry, of any table and with any content, is watched. It stays the same from an enable to
// the end of the flush, and the others may change at will. What holds for it holds for each.
// verilator lint_off UNDRIVEN
logic [128:0] any_entry;
// verilator lint_on UNDRIVEN
logic [39:0] watched_table;
logic [24:0] watched_index;
logic [63:0] watched_entry;
logic [51:0] owed_addr_q;
logic table_owed_q;

function automatic logic [51:0] entry_address(logic [39:0] frame, logic [24:0] number);
  entry_address = {frame, 12'd0} + 52'({number, 3'd0});
endfunction

always_ff @(posedge clk_i) begin
  if (writer == OutOff) {watched_table, watched_index, watched_entry} <= any_entry;
  if (table_reply) table_owed_q <= 1'b0;
  if (pt_read && pt_read_ready) {table_owed_q, owed_addr_q} <= {1'b1, pt_read_addr};
  if (!rst_ni) table_owed_q <= 1'b0;
end

always_comb if (rst_ni && table_reply && owed_addr_q == entry_address(watched_table, watched_index)) begin
  given_the_watched_entry: assume (table_reply_data == watched_entry);
end
