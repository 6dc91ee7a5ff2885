<!-- The supported parts of XSLT 3.0 and XPath 3.1, for comparison with Saxon. -->
<xsl:stylesheet version="3.0" expand-text="yes" exclude-result-prefixes="#all"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:err="http://www.w3.org/2005/xqt-errors" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:f="urn:test">

  <xsl:mode name="copy" on-no-match="shallow-copy"/>
  <xsl:mode name="skip" on-no-match="shallow-skip"/>
  <xsl:mode name="fail" on-no-match="fail"/>
  <xsl:template match="dc:subject" mode="copy skip"><topic n="{position()}">{.}</topic></xsl:template>

  <xsl:function name="f:wrap" as="xs:string">
    <xsl:param name="text"/>
    <xsl:param name="mark"/>
    <xsl:sequence select="$mark || $text || $mark"/>
  </xsl:function>

  <xsl:template match="/">
    <xsl:variable name="title" select="string((//dc:title)[1])"/>
    <out>
      <concat>{$title || 1.50 || () || true() || 1e7} {1 + 2 || 3} {"a" || "b" = "ab"} {{literal}}</concat>
      <map>{//dc:* ! local-name() ! upper-case(.)} {(3, 1, 2) ! (. * position() + last())} {count(//dc:* ! ..)} {-2 ! (. + 1)}</map>
      <arrow>{$title => tokenize(' ') => reverse() => string-join('_') => f:wrap('*')} {-1 => abs()} {'5' => xs:integer() + 1}</arrow>
      <let>{let $a := 1, $b := ($a, $a + 1), $a := sum($b) return ($a, for $i in $b return let $c := $i * $a return $c)}</let>
      <functions>{string-join(1 to 3)} {tokenize(' a  b ')} {head(//dc:*) ! name()} {count(tail(//dc:*))} {round(1.255, 2)}</functions>
      <names>{count(//Q{http://purl.org/dc/elements/1.1/}title)} {format-integer(21, 'Ww;o')} {replace('a.b', '.', '$', 'q')}</names>
      <modes>
        <xsl:apply-templates mode="copy"/>
        <xsl:apply-templates mode="skip"/>
      </modes>
      <xsl:call-template name="control"/>
      <xsl:call-template name="markup"/>
      <xsl:call-template name="json"/>
    </out>
  </xsl:template>

  <xsl:template name="control">
    <xsl:for-each select="1 to 4">
      <xsl:try>
        <half-written>
          <xsl:sequence select="if (. = 1) then 1 idiv (. - 1) else if (. = 2) then error(xs:QName('f:mine'), 'why', (7, 8)) else ()"/>
          <xsl:if test=". = 3"><xsl:apply-templates select="parse-xml('&lt;a/>')" mode="fail"/></xsl:if>
        </half-written>
        <xsl:catch errors="f:*"><mine>{$err:code} {$err:description} {$err:value}</mine></xsl:catch>
        <xsl:catch><caught>{local-name-from-QName($err:code)}</caught></xsl:catch>
      </xsl:try>
    </xsl:for-each>
    <xsl:iterate select="//dc:*">
      <xsl:param name="length" select="0"/>
      <xsl:on-completion><total>{$length}</total></xsl:on-completion>
      <xsl:choose>
        <xsl:when test="$length > 250"><xsl:break><cut at="{position()}"/></xsl:break></xsl:when>
        <xsl:otherwise>
          <xsl:next-iteration><xsl:with-param name="length" select="$length + string-length()"/></xsl:next-iteration>
        </xsl:otherwise>
      </xsl:choose>
    </xsl:iterate>
    <xsl:where-populated>
      <rights a="1">{//dc:rights}</rights>
      <nested><empty/></nested>
      <xsl:comment/>
    </xsl:where-populated>
  </xsl:template>

  <xsl:template name="markup">
    <xsl:variable name="text">&lt;?pi x?>&lt;p:a xmlns:p="urn:p" b="&amp;#10;">é&lt;![CDATA[&lt;]]&gt;&lt;!--c-->&lt;/p:a></xsl:variable>
    <parsed><xsl:copy-of select="parse-xml($text), parse-xml(()), parse-xml-fragment('one&lt;b/>two')"/></parsed>
    <xsl:try select="parse-xml('&lt;a>')"><xsl:catch><caught>{local-name-from-QName($err:code)}</caught></xsl:catch></xsl:try>
    <serialised>{serialize(parse-xml($text))}|{serialize((1, 'a&lt;', parse-xml('&lt;b/>')/*, 2))}|{serialize(())}</serialised>
    <xsl:variable name="parameters" as="element()">
      <serialization-parameters xmlns="http://www.w3.org/2010/xslt-xquery-serialization">
        <method value="text"/>
      </serialization-parameters>
    </xsl:variable>
    <serialised>{serialize(parse-xml($text), $parameters)}</serialised>
  </xsl:template>

  <xsl:template name="json">
    <xsl:variable name="record">
      <map xmlns="http://www.w3.org/2005/xpath-functions">
        <xsl:for-each-group select="//dc:*" group-by="local-name()">
          <array key="{current-grouping-key()}">
            <xsl:for-each select="current-group()"><string>{.}</string></xsl:for-each>
          </array>
        </xsl:for-each-group>
        <array key='a/"b"&#9;'>
          <xsl:for-each select="'007', '1.50', '1000000', '123456789012', '-0', '1e-7'"><number>{.}</number></xsl:for-each>
          <string>\&#x7F;&#x85;&#x2028;&#x1F600;</string>
          <string escaped="1">\u00e9\n/"</string>
          <boolean> 0 </boolean>
          <null/>
        </array>
      </map>
    </xsl:variable>
    <json>{xml-to-json($record)}</json>
    <xsl:copy-of select="json-to-xml(xml-to-json($record))"/>
    <xsl:copy-of select="json-to-xml('{&quot;a&quot;: [1.50E+1, &quot;\u0000\ud83d\ude00\ud83d&quot;], &quot;a&quot;: {}}')"/>
    <xsl:try select="json-to-xml('[1,]')"><xsl:catch><caught>{local-name-from-QName($err:code)}</caught></xsl:catch></xsl:try>
  </xsl:template>
</xsl:stylesheet>
