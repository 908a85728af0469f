# Backfills 30 days of sales into a table, a day a job, and builds a report from it.
# usage: make -j4 -f THIS_FILE [FIRST=DAY] [COUNT=N] [RAW=DIR]
#   reads  RAW/DAY.csv
#   writes sales/, done/ and report.csv in the current folder

FIRST = 2026-03-01
COUNT = 30
RAW = raw

DAYS := $(shell seq -f '$(FIRST) + %g days' 0 $$(($(COUNT) - 1)) | date -u -f - +%F)
SCHEMA = day date, shop string, orders long, revenue decimal(18,2)

report.csv: $(DAYS:%=done/%)
	etable read sales | ewindow -k shop -a orders=sum:orders,revenue=sum:revenue -o $@

# A row of another day is refused, and so is the output of an ewindow that failed.
done/%: $(RAW)/%.csv
	ewindow --set 'day=date(ts)' -k day,shop -a orders=count,revenue=sum:amount $< | \
	    etable replace sales --replace-where "day = '$*'" --partition-by day --schema '$(SCHEMA)'
	@mkdir -p $(@D) && touch $@
