function depth(n: longint): longint;
begin
  if n = 0 then depth := 0 else depth := depth(n - 1) + 1
end;

var
  word: string;
  n, i: longint;
  held: pointer;
begin
  readln(word);
  readln(n);
  if word = 'hold' then
    for i := 1 to n do
    begin
      getmem(held, 1048576);
      fillchar(held^, 1048576, 1)
    end;
  if word = 'recurse' then n := depth(n);
  if word = 'throw' then
  begin
    writeln(stderr, 'out of ideas');
    halt(1)
  end;
  writeln(n)
end.
