ewindow -t ts --tumble 1m --delay 2m --state job/minutes --fields window_start,count |
    etable append minutes --app web --schema 'window_start timestamp, count long'
test ! -e broken
