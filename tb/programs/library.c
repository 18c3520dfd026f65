/* Built twice, into libraries of one size whose code differs, for `dlopen` to load in turn. */

int compute(int count);

int compute(int count)
{
	int result = 0;

	for (int i = 0; i < count; i++) {
#ifdef SECOND
		result += i % 3 ? i : 1000;
#else
		result += i;
#endif
	}
	return result;
}
