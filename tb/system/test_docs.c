/* The manual names all that the program has, and links to nothing that is not there. */
#include "tb/system/shell.h"

static void assert_documented(const char *names)
{
	const char *missing = shell_ok(
		"{ %s; } >names && test -s names && while read -r name; do "
		"grep -qE \"\\`$name[\\` ]\" \"$TREE\"/docs/*.md || echo \"$name\"; done <names",
		names);

	assert_string_equal(missing, "");
}

static void every_setting_key_rule_and_profile_is_documented(void **state)
{
	(void)state;
	assert_documented(
		"topasim list settings keys rules profiles | sed -n 's/^  \\([a-z][^ ]*\\) .*/\\1/p'");
}

static void every_step_is_documented(void **state)
{
	(void)state;
	assert_documented("topasim list steps | awk '{ print $1 }'");
}

static void the_documented_defaults_are_the_real_ones(void **state)
{
	(void)state;
	assert_string_equal(
		shell("topasim list settings | paste - - | sed -E 's/^ *([^ ]+) .*\\t *default ([^;]+);.*/| `\\1` | \\2 |/' |"
		      "while read -r row; do grep -qF \"$row\" \"$TREE\"/docs/*.md || echo \"$row\"; done")
			.out,
		"");
}

static void every_link_leads_to_a_file_and_every_page_is_listed(void **state)
{
	(void)state;
	assert_string_equal(
		shell_ok(
			"cd \"$TREE\" && for page in README.md docs/*.md; do "
			"grep -oE '\\]\\([^)#:]+[)#]' $page | tr -d '])#(' | while read -r link; do "
			"test -e \"$(dirname $page)/$link\" || echo \"$page: $link\"; done; done"),
		"");
	assert_string_equal(
		shell_ok(
			"cd \"$TREE\" && for page in docs/*.md; do grep -qF \"($page)\" README.md || echo $page; done"),
		"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_setting_key_rule_and_profile_is_documented),
		cmocka_unit_test(every_step_is_documented),
		cmocka_unit_test(the_documented_defaults_are_the_real_ones),
		cmocka_unit_test(every_link_leads_to_a_file_and_every_page_is_listed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
