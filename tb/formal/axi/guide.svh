// Steers the searches for covers and bugs, as output/guide.svh does. Software sets OFFSET, sets
// CTL, and is then free to write CTL or IRQ_ENABLE.
logic [1:0] writes_q;

always_ff @(posedge clk_i) writes_q <= rst_ni ? writes_q + 2'(reg_writing && writes_q != 2'd2) : '0;

always_comb if (rst_ni) begin
  guide_setup: assume (writes_q == 2'd2 || s_axil_awvalid_i && s_axil_wvalid_i && s_axil_bready_i
      && !s_axil_arvalid_i);
  guide_writes: assume (s_axil_wstrb_i == '1 && (writes_q == 2'd0
      ? s_axil_awaddr_i == topa_axi_pkg::REG_OFFSET && s_axil_wdata_i[31:13] == '0
      : s_axil_awaddr_i == topa_axi_pkg::REG_CTL
        || writes_q == 2'd2 && s_axil_awaddr_i == topa_axi_pkg::REG_IRQ_ENABLE));
  guide_tables: assume (watched_table == '0 && watched_index[24:1] == '0
      && m_axi_rdata_i[63:14] == '0 && m_axi_rvalid_i == table_owed_q);
  guide_beats: assume (s_axis_tkeep_i == 8'hff || s_axis_tkeep_i == 8'ha5);
end
